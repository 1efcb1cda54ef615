#pragma once

#include <functional>
#include <memory>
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
  void Prepare(const Transaction& transaction, const Commit& commit, std::uint32_t generation);
  // Writes the transaction that was prepared last.
  void Send(const Transaction& transaction);

 private:
  struct Table {
    std::shared_ptr<const TableSchema> schema;
    std::unique_ptr<TableEncoder> encoder;
    std::size_t limit = 0;     // On a record's key and value.
    std::size_t overhead = 0;  // The most that a record needs besides its values.
  };

  Table& TableOf(const std::shared_ptr<const TableSchema>& schema, const Transaction& transaction);
  template <typename OnRecord>
  void Encode(const Transaction& transaction, bool check_size, OnRecord on_record);
  Record SetAside(const Change& change, const Position& position, const Error& why);

  const Pipeline& pipeline_;
  Router router_;
  Format& format_;
  Sink& sink_;
  StatusBoard& board_;
  std::function<void()> check_;
  DeadLetterEncoder dead_letters_;
  std::unordered_map<const TableSchema*, Table> known_;

  std::vector<Table*> tables_;  // For each of the transaction's schemas.
  ChangeContext first_;
};

}  // namespace vastcdc
