#include "common/spec/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMaxSlotName = 63;
constexpr std::size_t kMaxTopicName = 249;
constexpr std::size_t kHashDigits = 8;

bool IsAlphanumeric(char c) { return IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z'); }

std::string WithHash(std::string name, std::string_view original, std::size_t limit) {
  name.resize(std::min(name.size(), limit - kHashDigits - 1));
  return name + "_" + Sha256Hex(original).substr(0, kHashDigits);
}

// Names in other scripts would all become underscores, so they get a hash that tells them apart.
std::string TopicPart(const std::string& name) {
  std::string part;
  bool ascii = true;
  for (const char c : name) {
    if ((c & 0x80) != 0) ascii = false;
    if ((c & 0xC0) != 0x80) part += IsAlphanumeric(c) || c == '-' ? c : '_';
  }
  return ascii ? part : WithHash(part, name, kMaxTopicName);
}

}  // namespace

std::string DerivedName(const std::string& cluster_name, const std::string& kube_namespace,
                        const std::string& name) {
  std::string readable = LowerAscii(fmt::format(
      "vastcdc_{}{}{}_{}", cluster_name, cluster_name.empty() ? "" : "_", kube_namespace, name));
  std::ranges::replace_if(readable, [](char c) { return !IsAlphanumeric(c); }, '_');
  return WithHash(readable, fmt::format("{}/{}/{}", cluster_name, kube_namespace, name),
                  kMaxSlotName);
}

std::string TopicFor(const Pipeline& pipeline, const TableName& table) {
  // The CRD's pattern allows no braces but those of these five fields.
  const std::string topic = fmt::format(
      fmt::runtime(pipeline.kafka.topic), fmt::arg("namespace", pipeline.kube_namespace),
      fmt::arg("pipeline", pipeline.name),
      fmt::arg("database", TopicPart(pipeline.source.database)),
      fmt::arg("schema", TopicPart(table.schema)), fmt::arg("table", TopicPart(table.table)));
  return topic.size() > kMaxTopicName ? WithHash(topic, topic, kMaxTopicName) : topic;
}

bool ShareTopicOnPurpose(const Pipeline& pipeline, const TableName& a, const TableName& b) {
  return (a.schema == b.schema || !Contains(pipeline.kafka.topic, "{schema}")) &&
         (a.table == b.table || !Contains(pipeline.kafka.topic, "{table}"));
}

}  // namespace vastcdc
