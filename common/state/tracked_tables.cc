#include "common/state/tracked_tables.h"

#include "common/state/json_fields.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc {

bool HasChanged(const Fingerprint& before, const Fingerprint& now) {
  for (std::size_t i = 0; i < before.size() && i < now.size(); ++i) {
    if (now[i] != 0 && now[i] != before[i]) return true;
  }
  return false;
}

const std::string& SharedTables::ToJsonText() const {
  std::call_once(revision_->serialized,
                 [this] { revision_->text = state::Dump(state::ToJson(revision_->tables)); });
  return revision_->text;
}

}  // namespace vastcdc
