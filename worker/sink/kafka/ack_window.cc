#include "worker/sink/kafka/ack_window.h"

#include <utility>

namespace vastcdc::kafka {

std::optional<Progress> AckWindow::TakeDurable() {
  std::optional<Progress> durable;
  while (counts_[1 - filling_] == 0 && has_mark()) {
    if (sealed_) {
      durable = std::exchange(sealed_, std::nullopt);
    } else {
      sealed_.swap(latest_);
      filling_ = 1 - filling_;
    }
  }
  return durable;
}

}  // namespace vastcdc::kafka
