#include "worker/import/settings.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/characters.h"
#include "worker/import/causes.h"

namespace vastcdc::import {
namespace {

constexpr int kDeepestReference = 8;
constexpr int kMostReferences = 100;

// Each list is of the starts of keys.

constexpr std::string_view kServerMarks =
    "canal.destinations canal.serverMode canal.port canal.mq.servers kafka.bootstrap.servers";
// Canal reads these from canal.properties alone.
constexpr std::string_view kServerWide =
    "kafka. canal.serverMode canal.mq.flatMessage canal.mq.database.hash canal.mq.servers "
    "canal.mq.compressionType canal.mq.maxRequestSize canal.mq.properties. canal.mq.kafka.";
// A space at the end of these becomes part of their last rule.
constexpr std::string_view kUntrimmed =
    "canal.instance.filter.regex canal.instance.filter.black.regex canal.mq.partitionHash "
    "canal.mq.dynamicTopic";
// How Canal runs, reaches MySQL and tunes its producer. Consumers see none of it.
constexpr std::string_view kInternal =
    "canal.id canal.ip canal.port canal.user canal.passwd canal.register. canal.metrics. "
    "canal.admin. canal.zk canal.zookeeper. canal.withoutNetty canal.file. canal.conf. canal.auto. "
    "canal.destinations canal.aliyun. canal.instance.memory. canal.instance.detecting. "
    "canal.instance.transaction. canal.instance.fallback canal.instance.network. "
    "canal.instance.binlog. canal.instance.get. canal.instance.parser. canal.instance.tsdb. "
    "canal.instance.global. canal.instance.mysql. canal.instance.rds. canal.instance.multi. "
    "canal.instance.master. canal.instance.standby. canal.instance.db canal.instance.pwd "
    "canal.instance.defaultDatabaseName canal.instance.connectionCharset "
    "canal.instance.enableDruid canal.instance.filter.druid. canal.instance.filter.table.error "
    "canal.instance.filter.query.d canal.instance.filter.transaction. canal.mq.canal "
    "canal.mq.accessChannel canal.mq.send. canal.mq.build. canal.mq.retries canal.mq.batchSize "
    "canal.mq.lingerMs canal.mq.bufferMemory canal.mq.acks canal.mq.producerGroup "
    "canal.mq.enableDynamicQueuePartition canal.mq.kafka.kerberos. kafka.kerberos. kafka.acks "
    "kafka.batch.size kafka.linger.ms kafka.buffer.memory kafka.max.in.flight. kafka.retries "
    "rocketmq. rabbitmq. pulsarmq.";

bool IsAmong(std::string_view key, std::string_view starts) {
  return std::ranges::any_of(Split(starts, ' '),
                             [&](auto start) { return key.starts_with(start); });
}

bool HasKeyAmong(const Properties& properties, std::string_view starts) {
  return std::ranges::any_of(properties, [&](const auto& p) { return IsAmong(p.first, starts); });
}

// What else stands where a key should may be the rest of a password.
bool LooksLikeKey(std::string_view key) {
  const auto plain = [](char c) { return IsAlphanumeric(c) || c == '.' || c == '_'; };
  return IsAmong(LowerAscii(key), "canal. kafka.") && std::ranges::all_of(key, plain);
}

bool IsQuoted(std::string_view value) {
  return value.size() > 1 && value.front() == value.back() && Contains("\"'", value.substr(0, 1));
}

}  // namespace

bool IsServerFile(const CanalFile& file) {
  const Properties read = ParseProperties(file.text, file.path);
  if (!HasKeyAmong(read, "canal. kafka.")) {
    throw Error(kCanalFileUnusable, "{} has none of Canal's settings", file.path);
  }
  return HasKeyAmong(read, kServerMarks) && !file.path.ends_with("instance.properties");
}

Settings::Settings(const std::vector<CanalFile>& of_server, const CanalFile* instance) {
  for (const CanalFile& file : of_server) {
    Properties read = ParseProperties(file.text, file.path);
    read.merge(server_);
    server_ = std::move(read);
  }
  if (instance == nullptr) return;
  instance_ = ParseProperties(instance->text, instance->path);
  instance_path_ = instance->path;
}

std::optional<std::string> Settings::Text(const std::string& key) {
  const Property* property = Find(key);
  if (property == nullptr) return std::nullopt;
  read_.insert(property);
  const std::string value(Trim(Expand(key, property->value, 0)));
  if (!IsUtf8(value)) Refuse(key, "is not in UTF-8");
  if (const auto unexpected = UnexpectedAtEnds(value)) Refuse(key, *unexpected);
  if (IsQuoted(value))
    Note(key, "is in quotes, which are part of the value, as they were for Canal");
  if (!value.empty() && Trim(property->value) != property->value && IsAmong(key, kUntrimmed)) {
    Note(key,
         "ends with a space, which is dropped. Canal kept it, so its last rule may have failed");
  }
  if (property->unescaped_wide) {
    Note(key,
         "was read as UTF-8. Canal reads it as ISO-8859-1, so its names beyond ASCII may have "
         "matched nothing");
  }
  return value.empty() ? std::nullopt : std::optional(value);
}

bool Settings::Flag(const std::string& key, bool otherwise) {
  const std::string text = LowerAscii(Text(key).value_or(otherwise ? "true" : "false"));
  if (text != "true" && text != "false")
    Refuse(key, "must be true or false, with no quotes or comment");
  return text == "true";
}

std::optional<int> Settings::Number(const std::string& key, int least, int most) {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const std::optional<int> number = ParseInteger<int>(*text);
  if (!number || *number < least || *number > most) {
    Refuse(key,
           fmt::format("must be a number from {} to {}, with no quotes or comment", least, most));
  }
  return number;
}

std::optional<std::int64_t> Settings::LongNumber(const std::string& key) {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const auto number = ParseInteger<std::int64_t>(*text);
  if (!number) Refuse(key, "must be a number, with no quotes or comment");
  return number;
}

void Settings::Note(const std::string& key, std::string_view text) {
  notes_.push_back(fmt::format("{} {}.", key, text));
}

std::vector<std::string> Settings::Notes() const {
  std::vector<std::string> notes = notes_;
  for (const Properties* properties : {&server_, &instance_}) {
    for (const auto& [key, property] : *properties) {
      const bool overridden = properties == &server_ && Find(key) != &property;
      if (read_.contains(&property) || overridden || IsAmong(key, kInternal)) continue;
      if (!LooksLikeKey(key)) {
        const std::string unexpected = UnexpectedIn(key).value_or("");
        notes.push_back(fmt::format("{} is not a setting of Canal's.{}{}", property.place,
                                    unexpected.empty() ? "" : " It ", unexpected));
      } else if (Find(key) != &property) {
        notes.push_back(fmt::format("{} has no effect in an instance's file.", key));
      } else if (!Trim(property.value).empty()) {
        notes.push_back(fmt::format("{} has no counterpart.", key));
      }
    }
  }
  return notes;
}

const Property* Settings::Find(std::string_view key) const {
  const auto own = instance_.find(key);
  if (own != instance_.end() && (server_.empty() || !IsAmong(key, kServerWide)))
    return &own->second;
  const auto shared = server_.find(key);
  return shared == server_.end() ? nullptr : &shared->second;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` is limited.
std::string Settings::Expand(const std::string& key, std::string_view text, int depth) {
  std::string out;
  while (true) {
    const std::size_t start = text.find("${");
    const std::size_t end = text.find('}', start);
    if (end == std::string_view::npos) return out.append(text);
    if (depth == kDeepestReference || ++expansions_ > kMostReferences) {
      Refuse(key, "refers to itself, or to too many other settings");
    }
    const std::string_view reference = text.substr(start + 2, end - start - 2);
    const std::size_t colon = reference.find(':');
    out += text.substr(0, start);
    if (const Property* property = Find(reference.substr(0, colon))) {
      read_.insert(property);
      out += Expand(key, property->value, depth + 1);
    } else if (colon != std::string_view::npos) {
      out += reference.substr(colon + 1);
      Note(key, "takes the default of a ${...}, which Canal's environment may have overridden");
    } else {
      Refuse(key, "has a ${...} that only Canal's environment can fill in");
    }
    text.remove_prefix(end + 1);
  }
}

void Settings::Refuse(const std::string& key, std::string_view fault) const {
  throw Error(kBadCanalSetting, "{}: {} {}", Find(key)->place, key, fault);
}

}  // namespace vastcdc::import
