#include "worker/verify/round_trip.h"

#include <algorithm>

namespace vastcdc::verify {

bool RoundTrip::Run(RowView row, const std::function<void(RowView)>& take) {
  const Change insert{.schema = plan_.schema.get(), .after = row};
  if (encoder_->FindUnsupported(*table_, insert)) return false;
  bool taken = false;
  const auto take_row = [&](std::size_t /*table*/, const Change& decoded) {
    taken = true;
    take(decoded.after);
  };
  const Record& record = encoder_->Encode(*table_, insert, {}).front();
  if (decoder_->Read(record, std::ref(take_row)) && taken) return true;
  throw Error(kInternalError, "a message for {} cannot be read back", plan_.source_name.ToString());
}

bool RoundTrip::HasKey(const Change& deletion, std::optional<std::string_view> key) {
  const auto is_known = [&](std::size_t i) { return deletion.before[i].known(); };
  if (!std::ranges::all_of(plan_.schema->key, is_known)) return false;
  return encoder_->FindUnsupported(*table_, deletion) ||
         encoder_->Encode(*table_, deletion, {}).front().key == key;
}

}  // namespace vastcdc::verify
