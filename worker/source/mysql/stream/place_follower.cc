#include "worker/source/mysql/stream/place_follower.h"

#include "worker/model/causes.h"

namespace vastcdc::mysql {
namespace {

constexpr std::uint16_t kArtificial = 0x20;

}  // namespace

PlaceFollower::PlaceFollower(Place start, FileStarts& starts)
    : start_(std::move(start)),
      starts_(starts),
      place_(start_),
      file_start_(starts.Note(start_.at.file, 0)),
      start_sequence_(sequence()) {
  place_.prepared.reset();
}

void PlaceFollower::Pass(const Event& event) {
  using enum EventType;
  const bool is_in_file = (event.flags & kArtificial) == 0 && event.time != 0;
  if (event.type == kRotate) {
    if (is_in_file) MoveTo(event.end);
    const RotateEvent rotate = ParseRotate(event);
    file_start_ = starts_.Note(std::string(rotate.file), sequence());
    place_.at = {std::string(rotate.file), rotate.position};
    is_whole_ = false;
    return;
  }
  if (event.type == kHeartbeat && event.body != place_.at.file) return;
  if (event.type == kFormatDescription) BeginFile(event);
  if (event.end != 0) {
    MoveTo(event.end);
  } else if (is_in_file && event.type != kFormatDescription) {
    place_.at.position += event.size;  // MariaDB 11.4 gives no position within a transaction.
  }
  if (is_in_file && (event.type == kPreviousGtids || event.type == kGtidList))
    PassEarlierGtids(event);
  if (place_.seek == Place::Seek::kOnceByGtids && is_past_start()) {
    place_.seek = Place::Seek::kByPosition;
  }
}

void PlaceFollower::PassTransaction(const std::optional<Gtid>& gtid) {
  if (gtid && place_.gtids) place_.gtids->Add(*gtid);
  if (gtid) return;
  place_.gtids.reset();
  place_.seek = Place::Seek::kByPosition;
}

// A file can outgrow 4 GB with its last transaction, and no event has more than one.
void PlaceFollower::MoveTo(std::uint32_t low_bits) {
  const auto step = static_cast<std::uint32_t>(low_bits - place_.at.position);
  const bool goes_back =
      low_bits < static_cast<std::uint32_t>(place_.at.position) && step > 1U << 31U;
  if (!goes_back) place_.at.position += step;
}

void PlaceFollower::BeginFile(const Event& event) {
  place_.server_id = event.server_id;
  place_.file_time = event.time;
  is_whole_ = true;
  if (place_.at.file == start_.at.file &&
      (event.server_id != start_.server_id || event.time != start_.file_time)) {
    throw Error(kReconnecting, "the host has just come to lead to another server");
  }
}

void PlaceFollower::PassEarlierGtids(const Event& event) {
  const GtidSet earlier = ParseEarlierGtids(event);
  if (!place_.gtids) place_.gtids.emplace();
  if (is_past_start() && earlier.Contains(*place_.gtids)) place_.seek = Place::Seek::kByPosition;
  place_.gtids->Merge(earlier);
}

}  // namespace vastcdc::mysql
