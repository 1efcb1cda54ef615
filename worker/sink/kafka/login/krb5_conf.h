#pragma once

#include <string>
#include <string_view>

namespace vastcdc::kafka {

// A krb5.conf can make Kerberos load libraries, and read or write any file. So Kerberos never sees
// the manifest's own text, but this one, which is written anew from the settings that a client
// needs to find and talk to a KDC. Throws KerberosFailed with the line's number for includes,
// modules, plugins and bad syntax. Pure.
[[nodiscard]] std::string RewriteKrb5Conf(std::string_view text);

}  // namespace vastcdc::kafka
