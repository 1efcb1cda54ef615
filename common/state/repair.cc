#include "common/state/repair.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc {

void RowScope::Merge(const RowScope& other) {
  if (other.since) since = std::min(*other.since, since.value_or(*other.since));
  parts.insert(other.parts.begin(), other.parts.end());
  columns.insert(other.columns.begin(), other.columns.end());
  if (since == 0U) *this = All();
}

void Repair::AddCause(const std::string& other) {
  constexpr std::size_t kLongestCause = 400;
  constexpr std::string_view kMore = "; and more";
  if (Contains(cause, other) || cause.ends_with(kMore)) return;
  if (cause.size() > kLongestCause) return void(cause += kMore);
  cause.append(cause.empty() ? "" : "; ").append(other);
}

void Repair::Merge(const Repair& other) {
  trigger = std::max(trigger, other.trigger);
  added.Merge(other.added);
  changed.Merge(other.changed);
  removed = removed || other.removed;
  topic_lost = topic_lost || other.topic_lost;
  if (!former) former = other.former;
  AddCause(other.cause);
}

}  // namespace vastcdc
