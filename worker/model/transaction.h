#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "worker/model/change.h"
#include "worker/model/spool.h"

namespace vastcdc {

// The changes of one source transaction, in bounded memory. It is reused from one to the next.
class Transaction {
 public:
  explicit Transaction(SpoolLimits limits) : spool_(std::move(limits)) {}

  // Copies the change, whose own `schema` is ignored. Throws what Spool::Append throws.
  void Add(const std::shared_ptr<const TableSchema>& schema, const Change& change);
  void Clear();
  // Says that its changes stand for `count` others, which an earlier release may have sent as they
  // were. Its positions then lie past theirs.
  void set_replaced(std::uint64_t count) { replaced_ = count; }

  [[nodiscard]] std::uint64_t replaced() const { return replaced_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool has_row_error() const { return has_row_error_; }
  [[nodiscard]] bool has_unknown_values() const { return has_unknown_values_; }
  [[nodiscard]] std::size_t largest_change_bytes() const { return largest_change_bytes_; }
  [[nodiscard]] const std::set<TableId>& truncated() const { return truncated_; }
  // Each version of each table that it changes.
  [[nodiscard]] const std::vector<std::shared_ptr<const TableSchema>>& schemas() const {
    return schemas_;
  }

  class Cursor {
   public:
    explicit Cursor(const Transaction& transaction)
        : transaction_(transaction),
          reader_(transaction.spool_),
          values_(std::move(transaction.spare_values_)) {}
    ~Cursor() { transaction_.spare_values_ = std::move(values_); }
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;

    // Null after the last. The change lasts until the next call.
    [[nodiscard]] const Change* Next();
    // The place in schemas() of the last change's schema.
    [[nodiscard]] std::size_t schema_index() const { return schema_index_; }

   private:
    const Transaction& transaction_;
    Spool::Reader reader_;
    std::vector<Value> values_;
    Change change_;
    std::size_t schema_index_ = 0;
  };

 private:
  std::uint32_t IndexOf(const std::shared_ptr<const TableSchema>& schema);

  Spool spool_;
  std::vector<std::shared_ptr<const TableSchema>> schemas_;
  std::unordered_map<const TableSchema*, std::uint32_t> indexes_;  // Of the later schemas.
  mutable std::vector<Value> spare_values_;  // Lent to each cursor, which then allocates nothing.
  std::string item_;                         // Without its long texts.
  std::vector<std::string_view> pieces_;
  std::set<TableId> truncated_;
  std::uint64_t replaced_ = 0;
  std::uint64_t size_ = 0;
  bool has_row_error_ = false;
  bool has_unknown_values_ = false;
  std::size_t largest_change_bytes_ = 0;
};

}  // namespace vastcdc
