#include "common/base/waker.h"

#include <sys/eventfd.h>

#include <cerrno>

namespace vastcdc {

Waker::Waker() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw Error(kInternalError, "cannot make an eventfd: {}", ErrnoText(errno));
}

void Waker::Wake() const { eventfd_write(event_.get(), 1); }

void Waker::Clear() const {
  eventfd_t count = 0;
  eventfd_read(event_.get(), &count);
}

}  // namespace vastcdc
