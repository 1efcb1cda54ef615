#pragma once

#include <map>
#include <string>
#include <vector>

#include "worker/format/debezium/wrapper.h"
#include "worker/format/format.h"

namespace vastcdc::debezium {

struct AvroSchemas;

// Counts a transaction's events, and sends its BEGIN and END records.
class TransactionLog {
 public:
  // A table's name as JSON, and its events in the open transaction.
  using Tally = std::pair<const std::string, std::uint64_t>;

  TransactionLog(const DebeziumSpec& options, Engine engine);

  [[nodiscard]] static std::string TopicOf(const DebeziumSpec& options) {
    return options.prefix + ".transaction";
  }
  // It lasts as long as the log.
  [[nodiscard]] Tally& TallyOf(const std::string& name) {
    return *tallies_.try_emplace(name).first;
  }

  // For BEGIN and END. They must last until End.
  void UseAvro(const AvroSchemas& schemas) { avro_ = &schemas; }

  // The `transaction` of an event that comes `ahead` events after the next.
  void AppendBlock(std::string& out, const Tally& table, std::uint64_t ahead,
                   const SourceInfo& source, std::uint64_t lsn) const;
  // Before the events are written, since the first brings the BEGIN record.
  void Count(Tally& table, std::uint64_t events, std::uint64_t lsn, const ChangeContext& context,
             RecordOutput& output);
  // Does nothing unless events were counted.
  void End(const ChangeContext& context, RecordOutput& output);

 private:
  void AppendId(std::string& out, const SourceInfo& source, std::uint64_t lsn) const;
  void Start(std::string_view status, const SourceInfo& source, std::uint64_t lsn);
  void Send(const ChangeContext& context, RecordOutput& output);

  const Engine engine_;
  const std::string topic_;
  const Wrapper key_wrapper_;
  const Wrapper value_wrapper_;
  std::map<std::string, std::uint64_t> tallies_;
  std::vector<Tally*> touched_;
  std::uint64_t events_ = 0;
  std::string key_;
  std::string value_;
  const AvroSchemas* avro_ = nullptr;
  std::string scratch_;
};

}  // namespace vastcdc::debezium
