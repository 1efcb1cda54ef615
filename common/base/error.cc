#include "common/base/error.h"

#include <system_error>

namespace vastcdc {

std::string Error::Compose(const Cause& cause, std::string detail) {
  detail.erase(detail.find_last_not_of(" \n") + 1);
  if (!detail.ends_with('.') && !detail.ends_with('?') && !detail.ends_with(';')) detail += '.';
  return fmt::format("{}: {}{}{}", cause.reason, detail, cause.remedy.empty() ? "" : " ",
                     cause.remedy);
}

std::string_view Error::message() const {
  return std::string_view(what()).substr(cause_.reason.size() + 2);
}

std::string_view Error::detail() const {
  std::string_view detail = message();
  detail.remove_suffix(cause_.remedy.size());
  return detail.substr(0, detail.find_last_not_of(". ") + 1);
}

Error Error::InSubscription(const std::string& name) const {
  if (subscription_) return *this;
  Error error(cause_, "in the subscription {}, {}", name, detail());
  error.subscription_ = std::make_shared<const std::string>(name);
  return error;
}

std::string ErrnoText(int code) { return std::generic_category().message(code); }

}  // namespace vastcdc
