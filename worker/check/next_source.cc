#include "worker/check/next_source.h"

#include "worker/check/causes.h"
#include "worker/handover/differences.h"

namespace vastcdc::check {
namespace {

void AddAsNext(Checklist& list, const Checklist& of_next) {
  using enum Checklist::Outcome;
  for (const Checklist::Item& item : of_next.items()) {
    const std::string subject = "next source: " + item.subject;
    if (item.outcome == kPassed) list.Pass(subject, item.note);
    if (item.outcome == kSkipped) list.Skip(subject, item.note);
    if (item.outcome == kWarning) list.Warn(subject, *item.problem);
    if (item.outcome == kFailed) list.Fail(subject, *item.problem);
  }
}

void CheckMessages(Checklist& list, const handover::Sides& sides, const Checkpoint& stored) {
  const auto pairs = handover::PairTables(sides, stored, {});
  bool same = true;
  for (const handover::Difference& difference : handover::FindDifferences(pairs)) {
    same = same && !difference.blocks();
    const std::string subject = "handover of " + difference.subject;
    if (difference.blocks()) list.Fail(subject, difference.problem);
    if (!difference.blocks()) list.Warn(subject, difference.problem);
  }
  if (same) list.Pass("handover", "names, types, keys and partitions stay the same");
}

}  // namespace

void CheckNextSource(Checklist& list, const handover::Sides& sides, const Probes& probes,
                     const Checkpoint& stored) {
  if (sides.next.pipeline.kafka.schema_registry &&
      sides.next.pipeline.source.engine != sides.today.pipeline.source.engine) {
    list.Warn("schema registry",
              {kSchemasWillChange,
               "the next source's envelopes have another `source`, which no level of "
               "compatibility allows"});
  }
  std::unique_ptr<db::SourceAdmin> admin;
  try {
    admin = sides.next.connectors.OpenSourceAdmin({});
  } catch (const Error& error) {
    list.Fail("next source: login", probes.explain_login(error));
    return list.Skip("handover", "it needs the login to the next source");
  }
  Checklist of_next;
  const SourceSpec& source = sides.next.pipeline.source;
  of_next.Pass("login",
               fmt::format("as {} to {}, on {}", source.user, source.address, admin->product()));
  admin->Check(of_next, {});
  AddAsNext(list, of_next);
  list.Guard("handover", [&] { CheckMessages(list, sides, stored); });
}

}  // namespace vastcdc::check
