#include "tests/unit/source/wire.h"

#include "common/base/bytes.h"

namespace vastcdc::postgres::wire {
namespace {

template <typename T>
std::string Big(std::uint64_t value) {
  std::string bytes;
  AppendInteger(bytes, static_cast<T>(value));
  return bytes;
}
constexpr auto* kTwo = Big<std::uint16_t>;
constexpr auto* kFour = Big<std::uint32_t>;
constexpr auto* kEight = Big<std::uint64_t>;

std::string Tuple(char tag, const Cells& cells) {
  std::string bytes = tag + kTwo(cells.size());
  for (const std::string& cell : cells) {
    bytes += cell == "NULL" ? "n" : cell == "SAME" ? "u" : 't' + kFour(cell.size()) + cell;
  }
  return bytes;
}

}  // namespace

std::string Data(const std::string& message, std::uint64_t lsn) {
  return 'w' + kEight(lsn) + kEight(lsn) + kEight(0) + message;
}

std::string Keepalive(std::uint64_t position, bool reply_requested) {
  return 'k' + kEight(position) + kEight(0) + (reply_requested ? '\1' : '\0');
}

std::string Begin(std::uint64_t commit_lsn, std::uint32_t xid, std::uint64_t time) {
  return 'B' + kEight(commit_lsn) + kEight(time) + kFour(xid);
}

std::string Commit(std::uint64_t commit_lsn, std::uint64_t end, std::uint64_t time) {
  return std::string{'C', '\0'} + kEight(commit_lsn) + kEight(end) + kEight(time);
}

std::string Relation(const RelationMessage& relation) {
  std::string bytes = 'R' + kFour(relation.oid) + relation.name.schema + '\0' +
                      relation.name.table + '\0' + relation.identity +
                      kTwo(relation.columns.size());
  for (const RelationColumn& column : relation.columns) {
    bytes += (column.in_identity ? '\1' : '\0') + column.name + '\0' + kFour(column.type) +
             kFour(column.modifier);
  }
  return bytes;
}

std::string Insert(db::Oid table, const Cells& row) { return 'I' + kFour(table) + Tuple('N', row); }

std::string Update(db::Oid table, const Cells& old_row, const Cells& new_row) {
  return 'U' + kFour(table) + (old_row.empty() ? "" : Tuple('O', old_row)) + Tuple('N', new_row);
}

std::string Delete(db::Oid table, const Cells& old_row) {
  return 'D' + kFour(table) + Tuple('K', old_row);
}

std::string Truncate(const std::vector<db::Oid>& tables) {
  std::string bytes = 'T' + kFour(tables.size()) + '\0';
  for (const db::Oid table : tables) bytes += kFour(table);
  return bytes;
}

RelationMessage Table(db::Oid oid, char identity, const std::string& name) {
  return {
      oid, {"public", name}, identity, {{"id", identity != 'n', 23}, {"v", identity == 'f', 25}}};
}

}  // namespace vastcdc::postgres::wire
