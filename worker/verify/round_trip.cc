#include "worker/verify/round_trip.h"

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

}  // namespace vastcdc::verify
