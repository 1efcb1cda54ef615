#include "worker/sink/encoding_sink.h"

#include <algorithm>

namespace vastcdc {
namespace {

constexpr std::uint64_t kRowsBetweenChecks = 1024;

}  // namespace

EncodingSink::EncodingSink(std::unique_ptr<RecordSink> records, TopicOwners owners,
                           StatusTracker& tracker, WaitContext wait)
    : records_(std::move(records)),
      owners_(std::move(owners)),
      tracker_(tracker),
      wait_(std::move(wait)) {}

void EncodingSink::Add(const Pipeline& subscription, const Format& format,
                       std::unique_ptr<const SchemaChangeEncoder> schema_encoder) {
  writers_.try_emplace(subscription.subscription.name, subscription, format,
                       std::move(schema_encoder),
                       CountingOutput(subscription, *records_, owners_, tracker_));
}

template <typename Call>
auto EncodingSink::Guard(Call call) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    return call();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

std::optional<Progress> EncodingSink::Recover() {
  return Guard([&] { return records_->Recover(); });
}

void EncodingSink::AbortHangingTransactions(const TopicEnds& lost) {
  Guard([&] { records_->AbortHangingTransactions(lost); });
}

Sink::Written EncodingSink::Write(const Batch& batch, const Position& first,
                                  std::span<const Recipient> recipients) {
  if (failure_) std::rethrow_exception(failure_);
  wait_.Check();
  Address(batch, recipients);
  std::vector<DdlGroup> ddl;
  for (std::size_t i = 0; i < recipients.size(); ++i) {
    addressed_[i]->SetMarks(recipients[i].marks, batch.empty() ? 0 : batch.changes->size());
    for (std::span rest = recipients[i].schema_changes; !rest.empty();) {
      const auto later = std::ranges::upper_bound(rest, rest.front().at, {}, &SchemaChange::at);
      ddl.push_back({rest.front().at, addressed_[i], {rest.begin(), later}});
      rest = {later, rest.end()};
    }
  }
  std::ranges::sort(ddl, {}, &DdlGroup::at);

  const WallTime now = WallNow();
  BatchWalk walk{.context = {.position = first,
                             .source = batch.info ? *batch.info : SourceInfo{.committed_at = now},
                             .sent_at = now,
                             .origin = batch.origin,
                             .former_table = batch.former_table,
                             .token = batch.end.token},
                 .first_ordinal = first.ordinal};
  if (!batch.empty()) {
    walk.replaced = batch.changes->replaced();
    of_schemas_.clear();
    for (const SchemaPtr& schema : batch.changes->schemas()) {
      of_schemas_.push_back(&FanoutOf(schema, batch, recipients));
    }
    if (!addressed_.empty() && addressed_.front()->stops_on_bad_rows()) Check(*batch.changes, walk);
  }
  return Guard([&] { return Send(batch, ddl, walk); });
}

void EncodingSink::Address(const Batch& batch, std::span<const Recipient> recipients) {
  const auto serial_of = [](const Recipient& one) { return one.subscription->serial(); };
  if (batch.origin == origin_ && std::ranges::equal(recipients, serials_, {}, serial_of)) return;
  origin_ = batch.origin;
  serials_.clear();
  addressed_.clear();
  fanouts_.clear();
  versions_.clear();
  for (const Recipient& one : recipients) {
    serials_.push_back(serial_of(one));
    addressed_.push_back(&writers_.at(one.subscription->name()));
  }
}

TableFanout& EncodingSink::FanoutOf(const SchemaPtr& schema, const Batch& batch,
                                    std::span<const Recipient> recipients) {
  if (const auto found = fanouts_.find(schema); found != fanouts_.end()) return found->second;
  // The writers forget these versions now.
  std::vector<SchemaPtr>& versions = versions_[schema->name];
  std::erase_if(versions, [&](const SchemaPtr& version) {
    if (std::ranges::count(batch.changes->schemas(), version) > 0) return false;
    fanouts_.erase(version);
    return true;
  });
  versions.push_back(schema);
  std::vector<Target> targets;
  for (std::size_t i = 0; i < recipients.size(); ++i) {
    wait_.ResetWatchdog();  // Its format may ask a server.
    if (auto target = addressed_[i]->Aim(*recipients[i].subscription, schema, batch))
      targets.push_back(*std::move(target));
  }
  return fanouts_.try_emplace(schema, std::move(targets)).first->second;
}

template <typename Before, typename Visit>
void EncodingSink::Walk(const Transaction& changes, BatchWalk& walk, Before before, Visit visit) {
  for (Transaction::Cursor cursor(changes); const Change* change = cursor.Next();
       walk.Pass(*change)) {
    if (walk.changes > 0 && walk.changes % kRowsBetweenChecks == 0) {
      wait_.Check();
      walk.context.sent_at = WallNow();
    }
    before();
    if (change->row_error != RowError::kMisread)
      visit(*change, *of_schemas_[cursor.schema_index()]);
  }
}

void EncodingSink::Check(const Transaction& changes, BatchWalk walk) {
  const auto is_doubtful = [&](const TableFanout* table) {
    return table->MayBeLarge(changes) || table->MayRefuse(changes);
  };
  if (std::ranges::none_of(of_schemas_, is_doubtful)) return;
  Walk(
      changes, walk, [] {},
      [&](const Change& change, TableFanout& table) {
        if (!is_doubtful(&table)) return;
        table.ForEach(change, [&](const Target& target) {
          target.writer->Check(target, change, walk, table.MayBeLarge(changes));
        });
      });
}

Sink::Written EncodingSink::Send(const Batch& batch, std::span<const DdlGroup> ddl,
                                 BatchWalk& walk) {
  Written written{.next_ordinal = walk.first_ordinal};
  const auto reach = [&](std::uint64_t ordinal) {
    written.next_ordinal = std::max(written.next_ordinal, ordinal);
  };
  if (batch.empty()) {
    for (const DdlGroup& group : ddl) reach(group.writer->Write(group.changes, walk));
    return written;
  }
  const auto send_ddl = [&] {
    for (; !ddl.empty() && ddl.front().at == walk.changes; ddl = ddl.subspan(1)) {
      ddl.front().writer->Write(ddl.front().changes, walk);
    }
  };
  Walk(*batch.changes, walk, send_ddl, [&](const Change& change, TableFanout& table) {
    table.ForEach(change, [&](const Target& target) {
      written.dead_letters += target.writer->Write(target, change, walk);
    });
  });
  for (SubscriptionWriter* writer : addressed_) reach(writer->Finish(walk));
  return written;
}

void EncodingSink::Mark(const Progress& progress) {
  Guard([&] { records_->Mark(progress); });
}

std::optional<Progress> EncodingSink::Durable(Wait wait) {
  return Guard([&] { return records_->Durable(wait); });
}

}  // namespace vastcdc
