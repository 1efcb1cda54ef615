#include "worker/import/stream_start.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "worker/import/causes.h"
#include "worker/import/cursor.h"

namespace vastcdc::import {
namespace {

constexpr std::int64_t kFirstEvent = 4;
constexpr std::int64_t kLastMillisecond = 253'402'300'799'999;  // Of the year 9999.

// Where one instance would go on.
struct InstanceStart {
  Instance* instance = nullptr;
  CanalPosition at;
  Fields fields;  // Null if it names no place.

  // A cursor's file and position also order its GTID set. A setting's may be left from other times.
  [[nodiscard]] bool is_in_file() const {
    return fields.contains("file") || (instance->cursor && !at.file.empty() && at.position > 0);
  }
  [[nodiscard]] std::string_view binlog() const {
    return std::string_view(at.file).substr(0, at.file.rfind('.'));
  }
  [[nodiscard]] std::string Text() const {
    if (is_in_file()) return fmt::format("{}:{}", at.file, std::max(at.position, kFirstEvent));
    return fields.is_null() ? "the end of the binlog" : fields.front().get<std::string>();
  }
};

CanalPosition ConfiguredPosition(Settings& settings) {
  return {settings.Text("canal.instance.master.journal.name").value_or(""),
          settings.LongNumber("canal.instance.master.position").value_or(0),
          settings.LongNumber("canal.instance.master.timestamp").value_or(0),
          settings.Text("canal.instance.master.gtid").value_or("")};
}

// With Canal's order of preference. Null if it names no place.
Fields StartAtOf(const CanalPosition& at, bool by_gtids) {
  if (by_gtids && !at.gtid.empty()) return {{"gtid", at.gtid}};
  if (!at.file.empty() && (at.position > 0 || at.milliseconds <= 0)) {
    return {{"file", at.file}, {"position", std::max(at.position, kFirstEvent)}};
  }
  if (at.milliseconds <= 0) return nullptr;
  const std::time_t seconds = std::min(at.milliseconds, kLastMillisecond) / 1000;
  return {{"time", fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(seconds))}};
}

InstanceStart StartOfInstance(Instance& instance) {
  const std::optional<CanalFile>& cursor = instance.cursor;
  const CanalPosition at = cursor ? ReadCursor(*cursor) : ConfiguredPosition(instance.settings);
  Fields fields = StartAtOf(at, instance.settings.Flag("canal.instance.gtidon", false));
  if (cursor && fields.is_null()) {
    throw Error(kCanalFileUnusable, "the cursor in {} names no place in the binlog", cursor->path);
  }
  return {&instance, at, std::move(fields)};
}

// Throws if there is no telling, since a guess could pass over changes.
bool StartsBefore(const InstanceStart& a, const InstanceStart& b) {
  if (a.instance->cursor.has_value() != b.instance->cursor.has_value()) {
    throw Error(kCanalFileUnusable,
                "{} has no cursor, unlike other instances, so the stream could begin after changes "
                "that it has not sent. Name its meta.dat, or leave the instance out",
                (a.instance->cursor ? b : a).instance->path());
  }
  if (a.fields.is_null() || b.fields.is_null()) return !a.fields.is_null();
  const bool is_one_server =
      a.at.server.empty() || b.at.server.empty() || a.at.server == b.at.server;
  if (is_one_server && a.is_in_file() && b.is_in_file() && a.binlog() == b.binlog()) {
    return IsEarlierInBinlog(a.at, b.at);
  }
  if (a.fields == b.fields && !a.fields.contains("file")) return false;
  if (a.fields.contains("time") && b.fields.contains("time")) {
    return a.at.milliseconds < b.at.milliseconds;
  }
  throw Error(
      kCanalFileUnusable,
      "{} goes on from {} and {} from {}, which are not places in the binlog of one server, "
      "so nothing tells which is earlier. Import each alone",
      a.instance->path(), a.Text(), b.instance->path(), b.Text());
}

void NoteWhatRepeats(const InstanceStart& own, const InstanceStart& earliest) {
  Settings& settings = own.instance->settings;
  if (!own.instance->cursor) {
    settings.Note("meta.dat",
                  earliest.fields.is_null()
                      ? "was not named, so the stream begins at the end of the binlog. What is "
                        "written between Canal's stop and that moment is not sent"
                      : "was not named, so source.startAt is where Canal first began. What Canal "
                        "has sent since then is sent again");
  } else if (StartsBefore(earliest, own)) {
    settings.Note("meta.dat",
                  fmt::format("is at {}, and the one stream begins at the earliest cursor, {} of "
                              "{}. This instance's consumers get the changes between the two again",
                              own.Text(), earliest.Text(), earliest.instance->cursor->path));
  }
}

}  // namespace

Fields StreamStart(std::vector<Instance>& instances) {
  std::vector<InstanceStart> starts;
  starts.reserve(instances.size());
  for (Instance& instance : instances) starts.push_back(StartOfInstance(instance));
  const InstanceStart& earliest = *std::ranges::min_element(starts, StartsBefore);
  for (const InstanceStart& own : starts) {
    if (&own != &earliest || !own.instance->cursor) NoteWhatRepeats(own, earliest);
  }
  return earliest.fields;
}

}  // namespace vastcdc::import
