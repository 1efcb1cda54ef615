#pragma once

#include <optional>
#include <string>

#include "common/spec/secret.h"

namespace vastcdc {

struct KerberosSpec {
  std::string principal;
  std::string service_name;
  std::optional<SecretRef> keytab;
  std::optional<SecretRef> config;  // If unset, the machine's krb5.conf.
};

struct OauthSpec {
  std::string token_url;
  std::string client_id;
  std::optional<SecretRef> client_secret;
  std::string scope;
  std::optional<SecretRef> ca;  // If unset, the system's.
};

// It has a user and a password, or `kerberos`, or `oauth`, as its mechanism needs.
struct SaslSpec {
  std::string mechanism;
  std::string user;
  std::optional<SecretRef> password;
  std::optional<KerberosSpec> kerberos;
  std::optional<OauthSpec> oauth;
};

}  // namespace vastcdc
