#include "worker/sink/kafka/login/kerberos.h"

#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>

#include "common/base/file.h"
#include "worker/sink/kafka/login/causes.h"
#include "worker/sink/kafka/login/krb5_conf.h"

namespace vastcdc::kafka {
namespace {

constexpr const char* kKrb5ConfigVariable = "KRB5_CONFIG";
constexpr const char* kKerberosInterceptor = "vastcdc-kerberos";

const std::string& MachineKrb5Conf() {
  static const std::string path = GetEnv(kKrb5ConfigVariable).value_or("/etc/krb5.conf");
  return path;
}

// GSSAPI takes a config from the environment only. Empty means the machine's own.
void UseKrb5Conf(const std::string& text) {
  static std::mutex mutex;
  // Never closed: another thread may have the path, which must not come to name another file.
  static std::map<std::string, MemoryFile> files;
  const std::scoped_lock lock(mutex);
  std::string path = MachineKrb5Conf();
  if (!text.empty()) path = files.try_emplace(text, text).first->second.path();
  if (GetEnv(kKrb5ConfigVariable) == path) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): for a variable that exists, glibc swaps one pointer.
  setenv(kKrb5ConfigVariable, path.c_str(), 1);
}

std::string_view AdviceOnKerberos(krb5_error_code code) {
  switch (code) {
    case KRB5KDC_ERR_C_PRINCIPAL_UNKNOWN:
      return "Correct the principal, or have it created";
    case KRB5_KT_NOTFOUND:
      return "The keytab is for another principal; `klist -k` shows which";
    case KRB5KDC_ERR_PREAUTH_FAILED:
    case KRB5_PREAUTH_FAILED:
    case KRB5KRB_AP_ERR_BAD_INTEGRITY:
      return "The keytab's key is not the KDC's. Have the keytab exported again";
    case KRB5KDC_ERR_CLIENT_REVOKED:
    case KRB5KDC_ERR_NAME_EXP:
    case KRB5KDC_ERR_KEY_EXP:
      return "Have the principal unlocked or renewed";
    case KRB5KRB_AP_ERR_SKEW:
      return "Set this machine's clock to the KDC's";
    case KRB5KDC_ERR_ETYPE_NOSUPP:
    case KRB5_CONFIG_ETYPE_NOSUPP:
      return "The keytab, the config and the KDC need an encryption type in common";
    case KRB5_CONFIG_NODEFREALM:
      return "Write the principal with its realm, as in cdc@EXAMPLE.COM";
    default:
      return "Try the keytab and the config with `kinit -k`";
  }
}

// A realm is also unknown while DNS is down.
bool IsKdcOutage(krb5_error_code code) {
  return code == KRB5_KDC_UNREACH || code == KRB5_REALM_UNKNOWN ||
         code == KRB5_REALM_CANT_RESOLVE || code == KRB5KDC_ERR_SVC_UNAVAILABLE || code == EAGAIN;
}

std::string NewTicketCacheName() {
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format("MEMORY:vastcdc-{}", ++count);
}

// What one request for a ticket holds.
struct TicketRequest {
  TicketRequest() = default;
  TicketRequest(const TicketRequest&) = delete;
  TicketRequest& operator=(const TicketRequest&) = delete;
  ~TicketRequest() {
    if (context == nullptr) return;
    krb5_free_cred_contents(context, &ticket);
    krb5_get_init_creds_opt_free(context, options);
    if (cache != nullptr) krb5_cc_close(context, cache);
    if (keytab != nullptr) krb5_kt_close(context, keytab);
    krb5_free_principal(context, principal);
    krb5_free_context(context);
  }

  krb5_context context = nullptr;
  krb5_principal principal = nullptr;
  krb5_keytab keytab = nullptr;
  krb5_ccache cache = nullptr;
  krb5_get_init_creds_opt* options = nullptr;
  krb5_creds ticket{};
};

class KerberosIssuer final : public Issuer {
 public:
  KerberosIssuer(KerberosSpec spec, SecretReader secrets)
      : spec_(std::move(spec)), secrets_(std::move(secrets)) {
    std::ignore = ReadKeytab();
    std::ignore = ReadConfig();
  }
  KerberosIssuer(const KerberosIssuer&) = delete;
  KerberosIssuer& operator=(const KerberosIssuer&) = delete;

  // A cache in memory outlives its handles.
  ~KerberosIssuer() override {
    if (!has_cache_) return;
    TicketRequest last;
    if (krb5_init_context(&last.context) == 0 &&
        krb5_cc_resolve(last.context, cache_name_.c_str(), &last.cache) == 0) {
      krb5_cc_destroy(last.context, std::exchange(last.cache, nullptr));
    }
  }

  // Kerberos cannot be interrupted. It gives up on silent KDCs after about half a minute.
  Credential Issue(Instant /*deadline*/, const std::stop_token& /*stop*/) override {
    const MemoryFile keytab(ReadKeytab());
    UseKrb5Conf(ReadConfig());
    TicketRequest request;
    const auto check = [&](krb5_error_code code) {
      if (code != 0) Fail(request.context, code);
    };
    check(krb5_init_context(&request.context));
    krb5_context context = request.context;
    check(krb5_parse_name(context, spec_.principal.c_str(), &request.principal));
    check(krb5_kt_resolve(context, ("FILE:" + keytab.path()).c_str(), &request.keytab));
    check(krb5_cc_resolve(context, cache_name_.c_str(), &request.cache));
    has_cache_ = true;
    check(krb5_get_init_creds_opt_alloc(context, &request.options));
    krb5_get_init_creds_opt_set_forwardable(request.options, 0);
    // The cache's content is replaced in one step, and only by a success.
    check(krb5_get_init_creds_opt_set_out_ccache(context, request.options, request.cache));
    check(krb5_get_init_creds_keytab(context, &request.ticket, request.principal, request.keytab, 0,
                                     nullptr, request.options));
    const krb5_ticket_times& times = request.ticket.times;
    // Kerberos's times are unsigned from 2038 on.
    const auto seconds =
        static_cast<std::uint32_t>(times.endtime) - static_cast<std::uint32_t>(times.authtime);
    return {.description = "a ticket for " + spec_.principal,
            .lifetime = std::chrono::seconds(seconds)};
  }

  // GSSAPI keeps the name of its cache for each thread. So only this client's threads see the
  // ticket, and a database that asks libpq for a Kerberos login does not get it.
  void Configure(rd_kafka_conf_t* conf) override {
    rd_kafka_conf_interceptor_add_on_new(conf, kKerberosInterceptor, OnNewClient, this);
  }

 private:
  static rd_kafka_resp_err_t OnNewClient(rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/,
                                         void* issuer, char* /*why*/, std::size_t /*size*/) {
    return rd_kafka_interceptor_add_on_thread_start(client, kKerberosInterceptor, OnThreadStart,
                                                    issuer);
  }

  static rd_kafka_resp_err_t OnThreadStart(rd_kafka_t* /*client*/, rd_kafka_thread_type_t /*type*/,
                                           const char* /*name*/, void* issuer) {
    OM_uint32 minor = 0;
    const char* cache = static_cast<const KerberosIssuer*>(issuer)->cache_name_.c_str();
    return gss_krb5_ccache_name(&minor, cache, nullptr) == GSS_S_COMPLETE
               ? RD_KAFKA_RESP_ERR_NO_ERROR
               : RD_KAFKA_RESP_ERR__AUTHENTICATION;
  }

  [[nodiscard]] std::string ReadKeytab() const {
    std::string keytab = ReadSecret(secrets_, spec_.keytab);
    if (keytab.starts_with("\x05\x02") || keytab.starts_with("\x05\x01")) return keytab;
    throw Error(kKerberosFailed, "the keytab {}",
                keytab.starts_with("BQI")
                    ? "is still in base64. In a Secret, that goes under data, not stringData"
                    : "is no keytab. Give the binary file that kadmin, ktutil or ktpass wrote");
  }

  [[nodiscard]] std::string ReadConfig() const {
    return spec_.config ? RewriteKrb5Conf(ReadSecret(secrets_, spec_.config)) : "";
  }

  [[noreturn]] void Fail(krb5_context context, krb5_error_code code) const {
    const char* message = krb5_get_error_message(context, code);
    const std::string seen =
        fmt::format("cannot get a ticket for {}: {}", spec_.principal, message);
    krb5_free_error_message(context, message);
    if (IsKdcOutage(code)) throw Error(kKdcUnreachable, "{}", seen);
    throw Error(kKerberosFailed, "{}. {}", seen, AdviceOnKerberos(code));
  }

  const KerberosSpec spec_;
  const SecretReader secrets_;
  const std::string cache_name_ = NewTicketCacheName();
  bool has_cache_ = false;
};

}  // namespace

// To add a variable would move the whole environment, under the threads that read it.
void PrepareForKerberos() { UseKrb5Conf(""); }

std::unique_ptr<Issuer> MakeKerberosIssuer(const KerberosSpec& spec, const SecretReader& secrets) {
  return std::make_unique<KerberosIssuer>(spec, secrets);
}

}  // namespace vastcdc::kafka
