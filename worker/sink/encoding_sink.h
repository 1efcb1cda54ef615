#pragma once

#include <functional>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "worker/format/dead_letter.h"
#include "worker/format/format.h"
#include "worker/model/transaction.h"
#include "worker/sink/sink.h"
#include "worker/status/status_tracker.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {

// Routes, formats and writes the changes of committed transactions. Its arguments must outlive it.
class EncodingSink : private RecordOutput {
 public:
  // `check` is called now and then within a long transaction, and throws to end it.
  EncodingSink(const Pipeline& pipeline, Subscription& subscription, Format& format, Sink& sink,
               StatusTracker& tracker, std::function<void()> check);

  // The source may decode these tables by their former columns. A copy will bring the rows that
  // do not fit, so those are passed over.
  void ExpectFlaws(std::set<TableId> tables) { misread_ = std::move(tables); }

  // Throws if any change would stop the pipeline, so that none of the transaction is written.
  // `plan` says how copies bear on a streamed transaction. The marks in `first` are those of a
  // copy's whole batch, and the rows of a repair are already as their route presents them.
  void Prepare(const Transaction& transaction, const ChangeContext& first, const CopyPlan& plan);

  struct Sent {
    std::uint64_t next_ordinal = 0;
    std::set<TableId> to_copy_again;  // A row may have slipped behind their copies' bookmarks.
  };
  // Writes the transaction that was prepared last, calling any `pace` before each change.
  Sent Send(const Transaction& transaction, const std::function<void()>& pace = {});

 private:
  struct Table {
    std::shared_ptr<const TableSchema> schema;
    Route route;
    std::unique_ptr<TableEncoder> encoder;
    std::size_t limit = 0;     // On a record's size.
    std::size_t overhead = 0;  // The most that a record needs besides its values.
    bool being_copied = false;
  };

  std::size_t MaxRecordBytes(std::string_view topic) override;
  void Write(const Record& record) override;

  Table& TableOf(const std::shared_ptr<const TableSchema>& schema, const Transaction& transaction);
  // Calls `visit` with the table, change and context of all that is to be sent.
  template <typename Visit>
  Sent Walk(const Transaction& transaction, Visit visit);
  // The same for one change, which may be visited twice. False if its table must be copied again.
  template <typename Visit>
  bool Transform(Table& table, const Change& change, ChangeContext context, Visit& visit);
  [[nodiscard]] std::uint64_t PositionsOf(const Change& change) const;
  [[nodiscard]] bool Splits(const Table& table, const Change& shown) const;

  // Why `shown` cannot be sent, whatever its size.
  static std::optional<Error> Inspect(Table& table, const Change& change, const Change& shown,
                                      const Position& position);
  // Its records, or else why they do not fit. A repair may lose old values to make them fit.
  std::span<const Record> EncodeToFit(Table& table, Change& shown, const ChangeContext& context,
                                      std::optional<Error>& refusal);

  const Pipeline& pipeline_;
  Subscription& subscription_;
  Format& format_;
  Sink& sink_;
  StatusTracker& tracker_;
  std::function<void()> check_;
  const bool splits_rule_keys_;
  DeadLetterEncoder dead_letters_;
  std::set<TableId> misread_;
  std::vector<Value> trimmed_;  // The old row of a repair that did not fit.
  std::unordered_map<const TableSchema*, Table> known_;
  std::map<std::string, std::size_t, std::less<>> rooms_;

  std::vector<Table*> tables_;  // For each of the transaction's schemas; null if it is dropped.
  ChangeContext first_;
  std::uint64_t past_last_record_ = 0;
};

}  // namespace vastcdc
