#include "worker/source/mysql/stream/place.h"

#include <re2/re2.h>

#include "common/base/text.h"
#include "common/state/json_fields.h"

namespace vastcdc::mysql {

Place Place::Parse(std::string_view token) {
  static const RE2 form(
      R"((?s)(.+?):(\d+) server=(\d+) created=(\d+)( gtids=\S*)?( seek=\w+)?( prepared=.*)?)");
  static const RE2 earlier(R"((?s) prepared=(.+):(\d+)@(\d+))");
  Place place;
  std::string gtids;
  std::string seek;
  std::string prepared;
  bool is_sound = RE2::FullMatch(std::string(token), form, &place.at.file, &place.at.position,
                                 &place.server_id, &place.file_time, &gtids, &seek, &prepared);
  if (!gtids.empty()) {
    place.gtids = GtidSet::Parse(gtids.substr(gtids.find('=') + 1));
    is_sound = is_sound && place.gtids;
  }
  if (!seek.empty()) place.seek = seek == " seek=once" ? Seek::kOnceByGtids : Seek::kByGtids;
  if (!prepared.empty()) {
    Earlier& start = place.prepared.emplace();
    is_sound = is_sound && RE2::FullMatch(prepared, earlier, &start.at.file, &start.at.position,
                                          &start.sequence);
  }
  if (!is_sound) throw Error(kCheckpointDamaged, "the stored position is no place in a binlog");
  return place;
}

std::string Place::ToString() const {
  std::string token;
  token.reserve(128);
  AppendNumber(token.append(at.file) += ':', at.position);
  AppendNumber(token += " server=", server_id);
  AppendNumber(token += " created=", file_time);
  if (gtids) gtids->AppendTo(token += " gtids=");
  if (seek != Seek::kByPosition) token += seek == Seek::kByGtids ? " seek=gtids" : " seek=once";
  if (prepared)
    token += fmt::format(" prepared={}@{}", prepared->at.ToString(), prepared->sequence);
  return token;
}

}  // namespace vastcdc::mysql
