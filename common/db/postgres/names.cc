#include "common/db/postgres/names.h"

#include "common/base/printable.h"
#include "common/base/text.h"

namespace vastcdc::db {

std::string QuoteName(const std::string& name) {
  std::string escaped;
  bool has_control = false;
  for (std::string_view rest = name; !rest.empty();) {
    const auto control = LeadingControl(rest);
    if (control) {
      escaped += fmt::format("\\{:04X}", control->code);
      has_control = true;
    } else {
      escaped.append(rest.front() == '\\' ? 2 : 1, rest.front());
    }
    rest.remove_prefix(control ? control->bytes : 1);
  }
  return has_control ? "U&" + Quote(escaped, '"') : Quote(name, '"');
}

std::string QuoteName(const TableName& name) {
  return QuoteName(name.schema) + "." + QuoteName(name.table);
}

}  // namespace vastcdc::db
