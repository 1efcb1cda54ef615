#pragma once

#include <deque>
#include <string>
#include <vector>

#include "common/db/transcoder.h"
#include "worker/model/change.h"
#include "worker/source/postgres/decoding/pgoutput.h"
#include "worker/source/postgres/decoding/relation.h"

namespace vastcdc::postgres {

// Makes a Change of a row message: it tells NULL from what was not logged, and checks the content.
class RowChecker {
 public:
  // `decoder` converts text that the server could not, or is null. It must outlive the checker.
  explicit RowChecker(db::Converter* decoder) : decoder_(decoder) {}

  // The relation must have its schema. The change lasts until the next call.
  [[nodiscard]] const Change& Check(const RowMessage& row, const Relation& relation);

 private:
  void MarkUnlogged(const RowMessage& row, const Relation& relation);
  void FillUnchanged();
  void CheckUnchanged();
  void CheckValues(std::vector<Value>& values);
  std::string_view KeepDecoded(std::string_view text);
  void CheckKey();
  void Fail(RowError row_error, std::size_t column = 0);

  db::Converter* decoder_;
  Change change_;
  std::vector<Value> before_;
  std::vector<Value> after_;
  std::deque<std::string> decoded_;
  std::size_t decoded_count_ = 0;
};

}  // namespace vastcdc::postgres
