#include "common/state/progress.h"

#include "common/base/text.h"

namespace vastcdc {

std::string SourceIdentity::Describe() const {
  std::vector<std::string> parts;
  parts.reserve(identity.size());
  for (const auto& [name, value] : identity) parts.emplace_back(name).append(" ").append(value);
  return Join(parts, ", ");
}

}  // namespace vastcdc
