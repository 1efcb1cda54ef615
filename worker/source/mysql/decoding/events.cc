#include "worker/source/mysql/decoding/events.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/checksum.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kHeaderBytes = 19;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kLargestEvent = 1 << 30;  // The servers' own limit.
constexpr std::uint64_t kMostGtidNumber = (1ULL << 63U) - 1;

Event ParseHeader(std::string_view bytes) {
  Require(bytes.size() >= kHeaderBytes, "an event that is cut short");
  return {.type = static_cast<EventType>(bytes[4]),
          .time = WordAt(bytes, 0),
          .server_id = WordAt(bytes, 5),
          .size = WordAt(bytes, 9),
          .end = WordAt(bytes, 13),
          .flags = static_cast<std::uint16_t>(WordAt(bytes, 15) >> 16U),
          .body = bytes.substr(kHeaderBytes)};
}

WallTime TimeOfMicros(std::uint64_t micros) {
  // The bit above says that the time on the original server follows.
  return WallTime(std::chrono::microseconds(micros & ((1ULL << 55U) - 1)));
}

// Each field comes after its number, and the later ones are not needed.
GtidEvent ParseTaggedGtid(ByteReader& in) {
  enum Field { kFlags, kUuid, kNumber, kTag, kLastCommitted, kSequenceNumber, kCommitTime };
  for (int i = 0; i < 3; ++i) ReadVariable(in);
  std::string uuid;
  std::string tag;
  std::uint64_t number = 0;
  for (std::uint64_t field = 0; (field = ReadVariable(in)) < kCommitTime;) {
    if (field == kUuid) {
      while (uuid.size() < 16) uuid += static_cast<char>(ReadVariable(in));
      continue;
    }
    const std::uint64_t value = ReadVariable(in);
    if (field == kNumber) number = value >> 1U;
    if (field == kTag) tag = in.Take(value);
  }
  Require(!uuid.empty(), "a GTID without a source");
  const Gtid gtid{UuidText(uuid) + (tag.empty() ? "" : ":") + LowerAscii(tag), number};
  const std::optional<GtidSet> parsed = GtidSet::Parse(gtid.ToString());
  Require(parsed && parsed->ToString() == gtid.ToString(), "a bad GTID");
  return {gtid, TimeOfMicros(ReadVariable(in))};
}

// The ones that matter come first.
void ParseStatusVariables(ByteReader in, QueryEvent& query) {
  enum Code { kFlags, kSqlMode, kOldCatalog, kAutoIncrement, kCharset, kTimeZone, kCatalog };
  while (in.remaining() > 0) {
    const std::uint64_t code = ReadLittle(in, 1);
    if (code == kFlags || code == kAutoIncrement) {
      in.Take(4);
    } else if (code == kSqlMode) {
      query.sql_mode = ReadLittle(in, 8);
    } else if (code == kCatalog || code == kTimeZone) {
      in.Take(ReadLittle(in, 1));
    } else if (code == kCharset) {
      query.client_collation = static_cast<std::uint16_t>(ReadLittle(in, 4));
      query.server_collation = static_cast<std::uint16_t>(ReadLittle(in, 2));
    } else {
      return;
    }
  }
}

}  // namespace

Event EventReader::Read(std::string_view bytes) {
  Event event = ParseHeader(bytes);
  Require(event.size == bytes.size(), "an event of another size than it says");
  if (event.type == EventType::kFormatDescription) {
    // It has room for a checksum in any case, but the server alters it on the way.
    Require(event.body.size() > kChecksumBytes, "a format description that is cut short");
    has_checksums_ = event.body[event.body.size() - kChecksumBytes - 1] == 1;
    return event;
  }
  if (!has_checksums_) return event;
  Require(event.body.size() >= kChecksumBytes, "an event without its checksum");
  event.body.remove_suffix(kChecksumBytes);
  const std::size_t covered = bytes.size() - kChecksumBytes;
  Require(EventChecksum(bytes.substr(0, covered)) == WordAt(bytes, covered),
          "an event with a wrong checksum");
  return event;
}

RotateEvent ParseRotate(const Event& event) {
  ByteReader in(event.body, "a rotate event");
  const std::uint64_t position = ReadLittle(in, 8);
  const std::string_view file = in.TakeRest();
  Require(!file.empty() && IsUtf8(file), "a file whose name is empty or no UTF-8");
  return {file, position};
}

GtidEvent ParseGtid(const Event& event) {
  ByteReader in(event.body, "a GTID event");
  if (event.type == EventType::kTaggedGtid) return ParseTaggedGtid(in);
  GtidEvent parsed;
  if (event.type == EventType::kMariadbGtid) {
    constexpr unsigned kStandalone = 1;
    constexpr unsigned kPreparedXa = 64;
    const std::uint64_t number = ReadLittle(in, 8);
    parsed.gtid = {"", number, in.Read<std::uint32_t, std::endian::little>(), event.server_id};
    const std::uint64_t flags = ReadLittle(in, 1);
    parsed.begins = (flags & kStandalone) == 0;
    parsed.is_xa = (flags & kPreparedXa) != 0;
    return parsed;
  }
  in.Take(1);
  const std::string_view uuid = in.Take(16);
  const std::uint64_t number = ReadLittle(in, 8);
  if (event.type == EventType::kGtid) {
    Require(number >= 1 && number <= kMostGtidNumber, "a bad GTID");
    parsed.gtid = {UuidText(uuid), number};
  }
  constexpr std::size_t kLogicalClockBytes = 17;
  if (in.remaining() >= kLogicalClockBytes + 7) {
    in.Take(kLogicalClockBytes);
    parsed.committed_at = TimeOfMicros(ReadLittle(in, 7));
  }
  return parsed;
}

GtidSet ParseEarlierGtids(const Event& event) {
  if (event.type == EventType::kPreviousGtids) return GtidSet::Decode(event.body);
  ByteReader in(event.body, "a GTID list");
  GtidSet set;
  // It has each server's last transaction of a domain, and the domain's last one after those.
  for (std::uint64_t count = ReadLittle(in, 4) & 0xFFFFFFFU; count > 0; --count) {
    const auto domain = in.Read<std::uint32_t, std::endian::little>();
    const auto server_id = in.Read<std::uint32_t, std::endian::little>();
    set.Add({"", ReadLittle(in, 8), domain, server_id});
  }
  return set;
}

QueryEvent ParseQuery(const Event& event, std::string& scratch) {
  ByteReader in(event.body, "a query event");
  in.Take(8);
  const std::uint64_t database_bytes = ReadLittle(in, 1);
  in.Take(2);
  const std::uint64_t status_bytes = ReadLittle(in, 2);
  if (event.type == EventType::kExecuteLoadQuery) in.Take(13);
  QueryEvent query;
  const std::string_view status = in.Take(status_bytes);
  query.database = in.Take(database_bytes);
  in.Take(1);
  query.sql = in.TakeRest();
  if (event.type == EventType::kCompressedQuery) query.sql = Inflate(query.sql, scratch);
  if (query.sql != "BEGIN") ParseStatusVariables({status, "a query's status"}, query);
  return query;
}

XaPrepareEvent ParseXaPrepare(const Event& event) {
  ByteReader in(event.body, "an XA event");
  const bool commits = ReadLittle(in, 1) != 0;
  const std::uint64_t format = ReadLittle(in, 4);
  const std::uint64_t first = ReadLittle(in, 4);
  const std::uint64_t second = ReadLittle(in, 4);
  const std::string global = ToHex(in.Take(first));
  return {commits, fmt::format("x'{}',x'{}',{}", global, ToHex(in.Take(second)), format)};
}

void UnpackPayload(const Event& event, const std::function<void(const Event&)>& take) {
  enum Field { kEnd, kPayloadSize, kCompression };
  ByteReader in(event.body, "a compressed transaction");
  bool is_compressed = true;
  for (std::uint64_t field = 0; (field = ReadPacked(in)) != kEnd;) {
    ByteReader value(in.Take(ReadPacked(in)), "a field of a compressed transaction");
    if (field == kCompression) is_compressed = ReadPacked(value) == 0;
  }
  const std::string_view payload = in.TakeRest();
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer input{payload.data(), payload.size(), 0};
  ByteReader plain(payload, "a compressed transaction");
  std::string bytes;
  // Memory is taken as the bytes come, whatever size an event claims. False at the end.
  const auto fill = [&](std::size_t size) {
    while (bytes.size() < size) {
      const std::size_t had = bytes.size();
      const std::size_t step = std::min(size - had, std::max<std::size_t>(had, 1 << 16));
      if (is_compressed) {
        bytes.resize(had + step);
        ZSTD_outBuffer output{bytes.data(), bytes.size(), had};
        const std::size_t read = input.pos;
        Require(ZSTD_isError(ZSTD_decompressStream(zstd.get(), &output, &input)) == 0,
                "a damaged compressed transaction");
        bytes.resize(output.pos);
        if (input.pos > read) continue;
      } else {
        bytes += plain.Take(std::min(step, plain.remaining()));
      }
      if (bytes.size() == had) return false;
    }
    return true;
  };
  for (; fill(kHeaderBytes); bytes.clear()) {
    const std::uint32_t size = ParseHeader(bytes).size;
    Require(size >= kHeaderBytes && size <= kLargestEvent && fill(size),
            "a compressed transaction that is cut short");
    const Event inner = ParseHeader(bytes);
    Require(inner.type != EventType::kTransactionPayload, "a transaction that is compressed twice");
    take(inner);
  }
  Require(bytes.empty(), "a compressed transaction that is cut short");
}

std::string_view Inflate(std::string_view bytes, std::string& scratch) {
  constexpr std::size_t kBestRatio = 1032;  // Of zlib.
  ByteReader in(bytes, "a compressed event");
  uLongf size = ReadBig(in, ReadLittle(in, 1) & 7U);
  Require(size <= std::min(kLargestEvent, bytes.size() * kBestRatio), "a damaged compressed event");
  scratch.resize(size);
  const std::string_view packed = in.TakeRest();
  Require(uncompress(reinterpret_cast<Bytef*>(scratch.data()), &size,
                     reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK &&
              size == scratch.size(),
          "a damaged compressed event");
  return scratch;
}

}  // namespace vastcdc::mysql
