#pragma once

#include <string>
#include <vector>

#include "tests/unit/mysql/binlog_bytes.h"
#include "worker/source/mysql/stream/assembler.h"

namespace vastcdc::mysql {

// It takes all tables of the database shop.
const Pipeline& ShopPipeline();
// After those statements, in a database shop whose charset is utf8mb4.
Catalog CatalogAfter(const std::vector<std::string>& statements);
// In binlog.000001 of the server that EventBytes stands for.
Place PlaceInFirstFile(std::uint64_t position = 4);
// Such as "1|NULL|a".
std::string RowText(RowView row);

// An assembler, and a server that sends it events.
class BinlogPlayback {
 public:
  explicit BinlogPlayback(const Place& start = PlaceInFirstFile(),
                          Catalog catalog = CatalogAfter({"CREATE TABLE t (id int PRIMARY KEY)"}),
                          Dialect dialect = {});

  void Take(std::string_view bytes);
  // These give each event its position. A dump begins with the first.
  void Rotate(const std::string& file = "binlog.000001", std::uint64_t position = 4);
  void Send(EventType type, std::string_view body, std::uint16_t flags = 0);
  void Query(std::string_view sql) { Send(EventType::kQuery, QueryBody(sql)); }
  // A GTID, and then the statement.
  void Begin(std::string_view sql = "BEGIN");
  void Insert(int id);
  void Commit() { Send(EventType::kXid, Little(1, 8)); }

  [[nodiscard]] Assembler& assembler() { return *assembler_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  // Each with its changes, as in "+t 1, -t 2".
  [[nodiscard]] const std::vector<std::string>& transactions() const { return transactions_; }
  // These two are of the last batch.
  [[nodiscard]] const LoggedRepairs& unlogged() const { return unlogged_; }
  [[nodiscard]] const Offset& end() const { return end_; }

 private:
  SharedState shared_;
  EventReader reader_;
  std::optional<Assembler> assembler_;
  std::uint64_t position_ = 0;
  std::uint64_t gtids_ = 0;
  std::vector<std::string> transactions_;
  LoggedRepairs unlogged_;
  Offset end_;
};

}  // namespace vastcdc::mysql
