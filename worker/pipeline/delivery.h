#pragma once

#include <functional>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "worker/format/dead_letter.h"
#include "worker/format/format.h"
#include "worker/model/transaction.h"
#include "worker/pipeline/status_board.h"
#include "worker/route/router.h"
#include "worker/sink/sink.h"

namespace vastcdc {

// Routes, formats and writes the changes of committed transactions. Its arguments must outlive it.
class Delivery {
 public:
  // `check` is called now and then within a long transaction, and throws to end it.
  Delivery(const Pipeline& pipeline, Format& format, Sink& sink, StatusBoard& board,
           std::function<void()> check);

  // Throws if any change would stop the pipeline, so that none of the transaction is written.
  // `plan` says how copies bear on a streamed transaction. For the rows of a copy it is null.
  void Prepare(const Transaction& transaction, const ChangeContext& first, const CopyPlan* plan);

  struct Sent {
    std::uint64_t next_ordinal = 0;
    std::set<TableId> to_copy_again;  // A row may have slipped behind their copies' bookmarks.
  };
  // Writes the transaction that was prepared last, calling any `pace` before each record.
  Sent Send(const Transaction& transaction, const std::function<void()>& pace = {});

 private:
  struct Table {
    std::shared_ptr<const TableSchema> schema;
    std::unique_ptr<TableEncoder> encoder;
    std::size_t limit = 0;     // On a record's key and value.
    std::size_t overhead = 0;  // The most that a record needs besides its values.
    bool being_copied = false;
  };

  Table& TableOf(const std::shared_ptr<const TableSchema>& schema, const Transaction& transaction);
  template <typename OnRecord>
  Sent Encode(const Transaction& transaction, bool check_size, OnRecord on_record);
  Record RecordOf(const Table& table, const Change& change, const ChangeContext& context,
                  bool check_size);
  Record SetAside(const Change& change, const Position& position, const Error& why);

  const Pipeline& pipeline_;
  Router router_;
  Format& format_;
  Sink& sink_;
  StatusBoard& board_;
  std::function<void()> check_;
  DeadLetterEncoder dead_letters_;
  std::unordered_map<const TableSchema*, Table> known_;

  std::vector<Table*> tables_;  // For each of the transaction's schemas; null if it is dropped.
  bool copied_ = false;
  ChangeContext first_;
};

}  // namespace vastcdc
