#include "operator/controller/verify_status.h"

#include <algorithm>

#include "common/base/printable.h"
#include "common/base/text.h"
#include "common/kube/encoding.h"
#include "common/spec/cron_schedule.h"

namespace vastcdc::op {
namespace {

// The runs that the status does not show yet, oldest first.
std::vector<VerifyRun> NewRuns(const ObservedState& observed, const Json& verify) {
  // Pods from before the pipeline's creation are those of a deleted one with the same name.
  const std::optional<WallTime> shown = std::max(
      {kube::ParseTime(kube::TextAt(observed.resource(), {"metadata", "creationTimestamp"})),
       kube::ParseTime(kube::TextAt(verify, {"time"})),
       kube::ParseTime(kube::TextAt(verify, {"error", "time"}))});
  std::vector<VerifyRun> runs = observed.objects.verify_runs;
  std::erase_if(runs, [&](const VerifyRun& run) { return shown && run.time <= *shown; });
  std::ranges::sort(runs, {}, &VerifyRun::time);
  return runs;
}

}  // namespace

Json VerifyStatus(const ObservedState& observed) {
  const Json& resource = observed.resource();
  const std::optional<std::string> text = VerifyScheduleOf(resource);
  if (!text) return nullptr;
  Json verify = ValueAt(resource, {"status", "verify"});
  if (verify.is_null()) verify = Json::object();

  for (const VerifyRun& run : NewRuns(observed, verify)) {
    // A failure must not hide a difference that an earlier run has found.
    if (!run.fields.contains("error")) {
      for (const char* field : {"error", "differingTables"}) verify.erase(field);
    }
    verify.update(run.fields);
    verify.erase("nextTime");
  }

  // With a bad schedule, the CronJob keeps the last good one.
  if (CronSchedule::Parse(*text) && kube::TextAt(verify, {"schedule"}) != *text) {
    verify["schedule"] = *text;
    verify.erase("nextTime");
  }
  const auto schedule = CronSchedule::Parse(kube::TextAt(verify, {"schedule"}));
  if (ValueAt(resource, {"spec", "paused"}) == true) {
    verify.erase("nextTime");
  } else if (schedule && !verify.contains("nextTime")) {
    verify["nextTime"] = kube::FormatTime(schedule->Next(observed.wall));
  }
  return verify.empty() ? Json() : verify;
}

std::string DescribeDifferences(const Json& verify) {
  const auto count = [&](const char* name) { return kube::IntegerAt(verify, {name}).value_or(0); };
  std::vector<std::string> tables;
  for (const Json& table : ValueAt(verify, {"differingTables"})) {
    tables.push_back(EscapeControls(kube::TextAt(table, {})));
  }
  if (const std::int64_t more = count("differingTableCount") - std::ssize(tables); more > 0) {
    tables.push_back(fmt::format("and {} more", more));
  }
  return fmt::format(
      "At {}, verify found {} missing, {} extra and {} differing rows in {}. Set request to a "
      "Resync with a new id, and then verify again.",
      kube::TextAt(verify, {"time"}), count("missingRows"), count("extraRows"),
      count("differingRows"), Join(tables, ", "));
}

}  // namespace vastcdc::op
