#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/format/format.h"
#include "worker/sink/sink_reader.h"
#include "worker/source/snapshot_reader.h"
#include "worker/subscription/subscription.h"
#include "worker/verify/comparison.h"
#include "worker/verify/round_trip.h"

namespace vastcdc::verify {

// Feeds a comparison with tables and their topics, for verify and for a resync.
class TopicComparison {
 public:
  // For a table that was read at a position which is known only roughly.
  struct Window {
    TopicExtent before;  // The topic, first of all. All that it held then is settled.
    Offset settled;      // The snapshot sees all up to here,
    Offset end;          // and nothing past here.
  };

  struct Table {
    std::shared_ptr<const TableSchema> schema;  // The source's.
    Route route;
    std::optional<Window> window;      // None if the rows are exactly those of one position.
    std::optional<Position> boundary;  // If it is a FormerTable.
    std::string new_columns;           // As Entry::marks.
    std::uint32_t number = 0;          // In the comparison.
    std::uint64_t rows = 0;
    std::uint64_t records = 0;
    std::uint64_t unidentified = 0;  // Rows that cannot be sent, and have no sound key.
  };

  struct Topic {
    bool expired = false;         // Some or all of its records could not be read.
    std::optional<Error> denial;  // Only a resync goes on without the right to read.
    std::uint64_t foreign = 0;    // Records that are not ours, or that cannot be read.
  };

  // The format and the reader must outlive it. Without a reader, all records count as expired.
  TopicComparison(const Pipeline& pipeline, Subscription subscription, const Format& format,
                  SinkReader* topics, Purpose purpose, WaitContext wait);

  // `go_on` gets the rows read so far before each further read. False if it said no.
  [[nodiscard]] bool AddTable(std::shared_ptr<const TableSchema> schema, TableScan& scan,
                              std::optional<Window> window,
                              const std::function<bool(std::uint64_t)>& go_on);
  // Once Kafka has all up to the tables' ends: reads the topics, and reports each difference. The
  // records of its generation from `until` on are left out.
  void Compare(const std::optional<Position>& until,
               const std::function<void(const Table&, const Difference&)>& report);

  // From the first report on: whether records that would tell of the table's rows are gone.
  [[nodiscard]] bool LacksRecords(const Table& table) const;
  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }
  [[nodiscard]] const std::map<std::string, Topic>& topics() const { return topics_; }

 private:
  void AddRow(Table& table, const Change& row, InScope scope, RoundTrip& round_trip);
  void ReadTopic(const std::string& name, Topic& topic, const std::optional<Position>& until,
                 Decoder& decoder);
  // False if it is not of the table's rows.
  bool AddChange(Table& table, const Record& record, const Change& change, const Position& position,
                 bool concurrent);
  void AddRecord(const StoredRecord& stored, Decoder& decoder, Topic& topic);

  const std::size_t largest_record_;
  const Subscription subscription_;
  const Format& format_;
  SinkReader* const topic_reader_;
  const Purpose purpose_;
  Comparison comparison_;
  std::vector<Table> tables_;
  std::map<std::string, Topic> topics_;
};

}  // namespace vastcdc::verify
