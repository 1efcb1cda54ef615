#include "common/spec/sasl_reader.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/spec/secret_reader.h"

namespace vastcdc {
namespace {

KerberosSpec ReadKerberos(const nlohmann::json& kerberos, const std::string& path) {
  KerberosSpec read{.principal = kerberos["principal"],
                    .service_name = kerberos.value("serviceName", "kafka"),
                    .keytab = ReadSecretRef(kerberos, path, "keytab"),
                    .config = ReadSecretRef(kerberos, path, "config")};
  if (read.keytab) read.keytab->binary = true;
  return read;
}

OauthSpec ReadOauth(const nlohmann::json& oauth, const std::string& path) {
  return {.token_url = oauth["tokenUrl"],
          .client_id = oauth["clientId"],
          .client_secret = ReadSecretRef(oauth, path, "clientSecret"),
          .scope = oauth.value("scope", ""),
          .ca = ReadSecretRef(oauth.value("tls", nlohmann::json::object()), path + ".tls", "ca")};
}

}  // namespace

SaslSpec ReadSasl(const nlohmann::json& sasl, std::vector<FieldProblem>& problems) {
  const std::string path = "spec.kafka.sasl";
  SaslSpec read{.mechanism = sasl["mechanism"],
                .user = sasl.value("user", ""),
                .password = ReadSecretRef(sasl, path, "password")};
  const bool has_ticket = read.mechanism == "GSSAPI";
  const bool has_token = read.mechanism == "OAUTHBEARER";
  const bool has_password = !has_ticket && !has_token;
  for (const auto& [field, needed] : {std::pair{"user", has_password},
                                      {"password", has_password},
                                      {"kerberos", has_ticket},
                                      {"oauth", has_token}}) {
    if (sasl.contains(field) == needed) continue;
    problems.push_back({path + "." + field,
                        needed ? fmt::format("is required for {}. Add it.", read.mechanism)
                               : fmt::format("does not apply to {}. Remove it.", read.mechanism)});
  }
  if (sasl.contains("kerberos")) read.kerberos = ReadKerberos(sasl["kerberos"], path + ".kerberos");
  if (sasl.contains("oauth")) read.oauth = ReadOauth(sasl["oauth"], path + ".oauth");
  if (read.oauth && read.oauth->ca && !read.oauth->token_url.starts_with("https:")) {
    problems.push_back({path + ".oauth.tls", "needs a tokenUrl that begins with https://."});
  }
  return read;
}

}  // namespace vastcdc
