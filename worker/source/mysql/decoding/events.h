#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "worker/source/mysql/decoding/gtid_set.h"

// The binlog's events. Each parser throws BadMessage, and its result borrows from the bytes.
namespace vastcdc::mysql {

enum class EventType : std::uint8_t {
  kUnknown = 0,
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntvar = 5,
  kAppendBlock = 9,
  kDeleteFile = 11,
  kRand = 13,
  kUserVar = 14,
  kFormatDescription = 15,
  kXid = 16,
  kBeginLoadQuery = 17,
  kExecuteLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kIgnorable = 28,
  kRowsQuery = 29,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kTransactionContext = 36,
  kViewChange = 37,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kTaggedGtid = 42,
  // MariaDB's.
  kAnnotateRows = 160,
  kBinlogCheckpoint = 161,
  kMariadbGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kCompressedQuery = 165,
  kCompressedWriteRowsV1 = 166,
  kCompressedUpdateRowsV1 = 167,
  kCompressedDeleteRowsV1 = 168,
  kCompressedWriteRows = 169,
  kCompressedUpdateRows = 170,
  kCompressedDeleteRows = 171,
};

struct Event {
  EventType type{};
  std::uint32_t time = 0;
  std::uint32_t server_id = 0;
  std::uint32_t size = 0;
  std::uint32_t end = 0;  // The low bits of its end in the file, or zero.
  std::uint16_t flags = 0;
  std::string_view body;

  [[nodiscard]] bool ignorable() const { return (flags & 0x80U) != 0; }
  [[nodiscard]] WallTime wall_time() const { return WallTime(std::chrono::seconds(time)); }
};

// For the events of one connection, in their order. It verifies checksums where a file has them.
class EventReader {
 public:
  [[nodiscard]] Event Read(std::string_view bytes);

 private:
  bool has_checksums_ = false;
};

struct RotateEvent {
  std::string_view file;
  std::uint64_t position = 0;
};
[[nodiscard]] RotateEvent ParseRotate(const Event& event);

// Any of the four events that begin a transaction.
struct GtidEvent {
  std::optional<Gtid> gtid;
  std::optional<WallTime> committed_at;
  bool begins = false;  // MariaDB logs no BEGIN after it.
  bool is_xa = false;
};
[[nodiscard]] GtidEvent ParseGtid(const Event& event);
// The transactions before a file, from either server's event.
[[nodiscard]] GtidSet ParseEarlierGtids(const Event& event);

struct QueryEvent {
  std::string_view database;
  std::string_view sql;
  std::uint64_t sql_mode = 0;
  std::uint16_t client_collation = 0;
  std::uint16_t server_collation = 0;
};
// Also for a compressed one, whose text goes into `scratch`, and for that of LOAD DATA.
[[nodiscard]] QueryEvent ParseQuery(const Event& event, std::string& scratch);

struct XaPrepareEvent {
  bool commits = false;  // XA COMMIT ... ONE PHASE
  std::string xid;       // As the server's XA COMMIT spells it, in lower case.
};
[[nodiscard]] XaPrepareEvent ParseXaPrepare(const Event& event);

// Hands out the events of one of MySQL's compressed transactions, one at a time.
void UnpackPayload(const Event& event, const std::function<void(const Event&)>& take);
// For the compressed part of one of MariaDB's events.
[[nodiscard]] std::string_view Inflate(std::string_view bytes, std::string& scratch);

}  // namespace vastcdc::mysql
