#include "worker/import/pipeline_name.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/base/text.h"
#include "common/spec/pipeline.h"
#include "worker/import/causes.h"

namespace vastcdc::import {
namespace {

constexpr std::size_t kLongestName = 40;
constexpr std::size_t kLongestSubscription = 63;
constexpr std::size_t kNameHashDigits = 6;
// The instance that Canal comes with. Many servers keep its name.
constexpr std::string_view kStockInstance = "example";

std::string AsObjectName(const std::string& text, std::size_t limit) {
  std::string name = LowerAscii(text.substr(0, limit));
  RE2::GlobalReplace(&name, RE2("[^a-z0-9]+", RE2::Latin1), "-");
  RE2::GlobalReplace(&name, "^-|-$", "");
  return name.empty() ? "canal" : name;
}

std::string HashedName(const std::string& instance, Settings& settings, std::size_t limit) {
  std::string identity = instance;
  for (const char* key : {"canal.instance.filter.regex", "canal.instance.filter.black.regex",
                          "canal.mq.topic", "canal.mq.dynamicTopic"}) {
    identity += "\n" + settings.Text(key).value_or("");
  }
  return AsObjectName(instance, limit - kNameHashDigits - 1) + "-" +
         Sha256Hex(identity).substr(0, kNameHashDigits);
}

std::string NameOfLoneInstance(Settings& settings) {
  const std::string destinations = settings.Text("canal.destinations").value_or("");
  const std::string& path = settings.instance_path();
  std::string instance = path.empty() ? destinations : InstanceOfPath(path);
  // Otherwise it may be the name of any folder that the file was copied to.
  const bool confirmed =
      destinations.empty() ||
      std::ranges::any_of(Split(destinations, ','),
                          [&](std::string_view listed) { return Trim(listed) == instance; });
  if (confirmed && instance != kStockInstance && AsObjectName(instance, kLongestName) == instance) {
    return instance;
  }
  return HashedName(instance, settings, kLongestName);
}

}  // namespace

std::string InstanceOfPath(const std::filesystem::path& path) {
  if (path.filename() == "instance.properties") {
    return absolute(path).lexically_normal().parent_path().filename();
  }
  std::string name = path.filename();
  RE2::GlobalReplace(&name, R"(^instance[-_.]|([-_.]instance)?\.properties$)", "");
  return name;
}

std::string PipelineName(std::vector<Instance>& instances) {
  std::vector<std::string> names;
  names.reserve(instances.size());
  for (Instance& one : instances) names.push_back(NameOfLoneInstance(one.settings));
  if (names.size() == 1) return names.front();
  std::ranges::sort(names);
  return "canal-" + Sha256Hex(Join(names, "\n")).substr(0, kNameHashDigits);
}

std::vector<std::string> SubscriptionNames(std::vector<Instance>& instances) {
  std::multiset<std::string> given{kDefaultSubscription};
  std::multiset<std::string> legal{kDefaultSubscription};
  for (const Instance& one : instances) {
    given.insert(InstanceOfPath(one.path()));
    legal.insert(AsObjectName(InstanceOfPath(one.path()), kLongestSubscription));
  }
  std::vector<std::string> names;
  std::map<std::string, const Instance*> holders;
  for (Instance& one : instances) {
    const std::string own = InstanceOfPath(one.path());
    std::string name = AsObjectName(own, kLongestSubscription);
    if ((name == own ? given : legal).count(name) > 1) {
      name = HashedName(own, one.settings, kLongestSubscription);
    }
    if (const auto [holder, is_new] = holders.try_emplace(name, &one); !is_new) {
      throw Error(kCanalFileUnusable, "{} and {} are the same instance. Name it once",
                  holder->second->path(), one.path());
    }
    if (name != own) {
      one.settings.Note("Its name",
                        fmt::format("is taken or not legal, so its subscription is {}", name));
    }
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace vastcdc::import
