#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/format/format.h"
#include "worker/sink/kafka/topic_reader.h"
#include "worker/source/snapshot_reader.h"
#include "worker/subscription/subscription.h"
#include "worker/verify/comparison.h"

namespace vastcdc {

// Whether retention has taken records from the topic.
[[nodiscard]] bool HasExpired(const kafka::TopicExtent& extent);
// Each reason why a replay of the topic may lack rows of the table although nothing was lost.
[[nodiscard]] std::vector<std::string> HolesInHistory(const TableName& table,
                                                      const std::string& topic, bool copied,
                                                      bool expired);

// Feeds a comparison with tables and their topics, for verify and for a resync.
class TopicComparison {
 public:
  // When a table was read beside a running stream.
  struct Window {
    kafka::TopicExtent before;  // The topic, first of all. All that it held then is settled.
    Lsn settled;                // The snapshot sees all up to here,
    Lsn end;                    // and nothing past here.
  };

  struct Table {
    std::shared_ptr<const TableSchema> schema;  // The source's.
    Route route;
    std::optional<Window> window;  // None if the table was read at the position of the topic's end.
    std::uint32_t number = 0;      // In the comparison.
    std::uint64_t rows = 0;
    std::uint64_t records = 0;
    std::uint64_t unidentified = 0;  // Rows that cannot be sent, and have no sound key.
  };

  struct Topic {
    bool expired = false;
    std::uint64_t foreign = 0;  // Records that are not ours, or that cannot be read.
  };

  // The arguments must outlive it. `check` is called now and then, and throws to end the work.
  TopicComparison(const Pipeline& pipeline, Subscription& subscription, Format& format,
                  kafka::TopicReader& topics, verify::Purpose purpose,
                  const std::function<void()>& check);

  // `go_on` gets the rows read so far before each further read. False if it said no.
  [[nodiscard]] bool AddTable(std::shared_ptr<const TableSchema> schema, TableScan& scan,
                              std::optional<Window> window,
                              const std::function<bool(std::uint64_t)>& go_on);
  // Once Kafka has all up to the tables' ends: reads the topics, and reports each difference.
  void Compare(const std::function<void(const Table&, const verify::Difference&)>& report);

  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }
  [[nodiscard]] const std::map<std::string, Topic>& topics() const { return topics_; }

 private:
  void AddRow(Table& table, const Change& row, TableEncoder& encoder, Decoder& reader);
  void AddRecord(const kafka::StoredRecord& stored, Decoder& reader, Topic& topic);

  const std::size_t largest_record_;
  Subscription& subscription_;
  Format& format_;
  kafka::TopicReader& topic_reader_;
  verify::Comparison comparison_;
  std::vector<Table> tables_;
  std::map<std::string, Topic> topics_;
};

}  // namespace vastcdc
