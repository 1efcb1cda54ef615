#pragma once

#include <functional>
#include <string>

#include "worker/model/change.h"
#include "worker/model/sorter.h"

namespace vastcdc::verify {

// For tables that have no key now: the rows that stand under the keys of their earlier records.
// Matching those by their values would leave rows behind wherever DDL has changed a value.
class KeyedRows {
 public:
  using Take = std::function<void(std::uint32_t table, const Position&, RowView)>;

  explicit KeyedRows(Sorter sorter) : sorter_(std::move(sorter)) {}

  // `row` is empty for a delete.
  void Add(std::uint32_t table, std::string_view key, const Position& position, RowView row);
  // Once, after the last addition. Hands out each row with the position of its last record.
  void Finish(const Take& take);

 private:
  Sorter sorter_;
  std::string cells_;
  std::string item_;
};

}  // namespace vastcdc::verify
