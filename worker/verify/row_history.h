#pragma once

#include <functional>
#include <string>
#include <vector>

#include "worker/verify/entry.h"

namespace vastcdc::verify {

enum class Purpose {
  kVerify,  // Long values are compared by their hashes.
  kResync,  // Values are kept, and an added row that was never inserted is missing, even if
            // updated.
};

struct Difference {
  // As the topic is, measured by the table.
  enum class Kind {
    kMissing,
    kExtra,
    kDiffering,
    // For a resync of a table without a key: an update of a row that the topic did not have. Some
    // consumers then have its new row, and some have not.
    kUnmatchedUpdate,
  };

  std::uint32_t table = 0;
  Kind kind = Kind::kMissing;
  RowView key;       // In key order; empty without one.
  RowView in_topic;  // Unless it is missing.
  RowView in_table;  // Unless it is extra.
  // For a missing row. Without records of it, consumers may have it all the same.
  bool has_records = false;
  InScope scope;
};

// Replays the entries of one identity, and judges the result by the table's row. The table may
// agree with the topic at any moment of the concurrent changes.
class RowHistory {
 public:
  using Report = std::function<void(const Difference&)>;

  RowHistory(Purpose purpose, Report report) : purpose_(purpose), report_(std::move(report)) {}

  // Takes all entries in their order, and reports as it leaves each identity.
  void Take(const Entry& entry, bool keyed);
  void Finish();

 private:
  void Apply(const Entry& entry);
  void Update(const Entry& entry);
  void BeginWith(const Entry& entry);
  void ReportDifference();
  [[nodiscard]] bool Agrees();

  Purpose purpose_;
  Report report_;

  std::uint32_t table_ = 0;
  std::string identity_;
  bool keyed_ = false;
  std::int64_t table_rows_ = 0;
  std::int64_t topic_rows_ = 0;
  std::int64_t doubtful_rows_ = 0;  // Without a key: each is to be deleted, in case it is there.
  std::string table_cells_;
  std::string topic_cells_;
  // As a consumer has them who takes from each update only the columns that it names as changed.
  std::string updated_cells_;
  InScope scope_{.added = false};
  std::int64_t rows_in_scope_ = 0;
  std::string new_columns_;
  bool has_records_ = false;
  bool inserted_ = false;
  bool doubted_ = false;  // Only an insert can show that consumers have the row.
  bool has_agreed_ = false;
  std::pair<Position, Entry::Kind> last_applied_;

  std::vector<Value> key_;
  std::vector<Value> in_table_;
  std::vector<Value> in_topic_;
  std::vector<Value> newer_;
  std::vector<Value> updated_;
};

}  // namespace vastcdc::verify
