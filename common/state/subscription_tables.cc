#include "common/state/subscription_tables.h"

#include "common/base/base64.h"
#include "common/base/compression.h"
#include "common/state/json_fields.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc {

void SubscriptionTables::Set(const std::string& name, const SharedTables& tables) {
  ++revision;
  const auto before = by_name.find(name);
  const bool same_definitions =
      tables && before != by_name.end() && before->second->definitions.Is(tables->definitions);
  tables ? void(by_name[name] = tables) : void(by_name.erase(name));
  if (same_definitions) return;
  SubscriptionDefinitions gathered = *definitions;
  tables ? void(gathered.by_name[name] = tables->definitions) : void(gathered.by_name.erase(name));
  definitions = Shared(std::move(gathered));
}

std::string Serialize(const SubscriptionTables& tables) {
  std::string text = fmt::format(R"({{"revision":{},"byName":{{)", tables.revision);
  for (const auto& [name, tracked] : tables.by_name) {
    if (text.back() != '{') text += ',';
    text.append(state::Dump(name)).append(":").append(tracked.ToText());
  }
  return ToBase64(Compress(text + "}}"));
}

SubscriptionTables ParseSubscriptionTables(std::string_view text,
                                           const SubscriptionDefinitions& definitions,
                                           std::string_view where) {
  return state::ReadPacked(text, where, "subscriptions", [&](const nlohmann::json& object) {
    SubscriptionTables all{.revision = state::IntegerAt<std::uint64_t>(object, "revision")};
    SubscriptionDefinitions gathered;
    for (const auto& [name, entry] :
         object.at("byName").get_ref<const nlohmann::json::object_t&>()) {
      const auto found = definitions.by_name.find(name);
      const auto own =
          found == definitions.by_name.end() ? Shared(TableDefinitions()) : found->second;
      all.by_name[name] = SharedTables(state::ReadTrackedTables(entry, own));
      gathered.by_name[name] = own;
    }
    all.definitions = Shared(std::move(gathered));
    return all;
  });
}

}  // namespace vastcdc
