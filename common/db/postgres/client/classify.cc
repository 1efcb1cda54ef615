#include "common/db/postgres/client/classify.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::size_t kMaxMessageBytes = 500;

// It fits an error whose SQLSTATE begins with `sqlstate` and whose message has the term.
struct Rule {
  const Cause* cause;
  std::string_view sqlstate;
  std::string_view term;     // What no translation changes: a setting, a file or an acronym.
  std::string_view routine;  // PostgreSQL's function that raised it.
};

// The first that fits decides. Terms and routines are for the codes that several causes share.
constexpr auto kRules = std::to_array<Rule>({
    {&kLoginRejected, "28P01"},
    {&kDatabaseMissing, "3D000"},
    {&kBadEncoding, "22021"},
    {&kBadEncoding, "22P05"},
    {&kHostNotAllowed, "28", "pg_hba.conf"},
    {&kWrongPort, "22023", "HA"},
    {&kWrongPort, "28000", "HA"},
    {&kWrongPort, "57P03", "gsql"},
    {&kWalLevelNotLogical, "55000", "wal_level"},
    {&kNoFreeSender, "53300", "max_wal_senders"},
    {&kNoFreeSlot, "55000", "max_replication_slots"},
    {&kSlotLost, "58P01", "WAL"},                // A segment has been removed.
    {&kPluginUnsupported, "58P01", "wal2json"},  // The library's file is missing.
    {&kPluginUnsupported, "58P01", "mppdb_decoding"},
    {&kPluginUnsupported, "58P01", "pgoutput"},
    {&kPluginUnsupported, "42501", "wal2json"},  // It is not in output_plugin_libraries.
    {&kPluginUnsupported, "42501", "pgoutput"},
    {&kTlsFailed, "57P03", "SSL"},
    {&kTlsFailed, "28000", "", "ClientAuthentication"},            // It wants a client certificate.
    {&kPermissionDenied, "28000", "", "InitializeSessionUserId"},  // The role lacks LOGIN.
    // openGauss names no routine, and before a login there is no catalog to ask. Its words tell
    // more where it has not been translated; elsewhere these three are LoginRejected.
    {&kHostNotAllowed, "28000", "Forbid remote connection"},
    {&kTlsFailed, "28000", "certificate"},
    {&kPermissionDenied, "28000", "not permitted to login"},
    {&kPermissionDenied, "42501"},
    {&kLoginRejected, "28"},
    {&kSlotBusy, "55006"},
    {&kNoFreeSlot, "53400"},
    {&kDatabaseBusy, "YY003"},  // openGauss's lock timeout.
    {&kDatabaseBusy, "55P03"},
    {&kDatabaseBusy, "57014"},                        // Cancelled, usually by statement_timeout.
    {&kDatabaseBusy, "40"},                           // Deadlocks, and conflicts with recovery.
    {&kDatabaseBusy, "53"},                           // Out of connections, memory or disk.
    {&kDatabaseBusy, "XX000", "tuple concurrently"},  // Internal errors are never translated.
    {&kDatabaseError, "08P01"},  // A protocol violation would only happen again.
    {&kDatabaseUnreachable, "08"},
    {&kDatabaseUnreachable, "57"},  // Starting, stopping, or ended by an administrator.
    {&kDatabaseUnreachable, "25P03"},
    {&kDatabaseUnreachable, "25P04"},
    {&kDatabaseUnreachable, "25006"},  // The server has become a standby.
});

constexpr std::string_view kSqlstateLead = " (SQLSTATE ";

// As a whole, and not as a part of a longer name.
bool HasTerm(std::string_view text, std::string_view term) {
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && (IsAlphanumeric(text[i]) || text[i] == '_');
  };
  for (std::size_t at = text.find(term); at != kNotFound; at = text.find(term, at + 1)) {
    if ((at == 0 || !in_word(at - 1)) && !in_word(at + term.size())) return true;
  }
  return false;
}

// libpq's own texts are English, since the programs never leave the C locale.
bool ContainsAny(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return Contains(text, phrase); });
}

bool IsSqlstate(std::string_view text) {
  return text.size() == 5 &&
         std::ranges::all_of(text, [](char c) { return IsDigit(c) || (c >= 'A' && c <= 'Z'); });
}

// Data errors put the value in their primary message, so only the words that open it are kept.
std::string_view MessageWithoutValues(std::string_view sqlstate, std::string_view message) {
  if (sqlstate == "22021") return "the text has a byte sequence that is invalid in its encoding";
  if (sqlstate == "22P05") return "the text has a character that cannot be converted";
  if (sqlstate == "P0001") return "a function in the database raised an error";
  // 22023 is about a parameter, whose value is ours.
  if (!sqlstate.starts_with("22") || sqlstate == "22023") return message;
  const auto plain = [](char c) {
    return c == ' ' || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z');
  };
  return {message.begin(), std::ranges::find_if_not(message, plain)};
}

}  // namespace

const Cause& Classify(std::string_view sqlstate, std::string_view message,
                      std::string_view routine) {
  for (const Rule& rule : kRules) {
    if (sqlstate.starts_with(rule.sqlstate) && (rule.term.empty() || HasTerm(message, rule.term)) &&
        (rule.routine.empty() || routine == rule.routine)) {
      return *rule.cause;
    }
  }
  return kDatabaseError;
}

std::string SafeMessage(std::string_view sqlstate, std::string_view message) {
  message = Trim(MessageWithoutValues(sqlstate, message));
  std::size_t size = std::min({message.find('\n'), message.size(), kMaxMessageBytes});
  while (size > 0 && size < message.size() && (message[size] & 0xC0) == 0x80) --size;
  std::string line(message.substr(0, size));
  // Before the login ends, the server writes in its own encoding.
  const bool utf8 = IsUtf8(line);
  for (char& c : line) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !utf8)) c = '?';
  }
  return line;
}

Error ServerError(std::string_view sqlstate, std::string_view message, std::string_view routine) {
  std::string text = SafeMessage(sqlstate, message);
  if (text.ends_with('.')) text.pop_back();
  return {Classify(sqlstate, message, routine), "{}{}{})", text, kSqlstateLead,
          IsSqlstate(sqlstate) ? sqlstate : "unknown"};
}

std::string_view SqlstateOf(const Error& error) {
  const std::string_view detail = error.detail();
  const std::size_t at = detail.rfind(kSqlstateLead);
  const std::string_view code = at == kNotFound ? "" : detail.substr(at + kSqlstateLead.size(), 5);
  return IsSqlstate(code) ? code : "";
}

bool IsHarmlessNotice(std::string_view sqlstate, std::string_view message) {
  return sqlstate.starts_with("00") || sqlstate == "25P01" ||  // A ROLLBACK with nothing to undo.
         ContainsAny(message, {"is not in the channel list", "Session unused timeout"});
}

ConnectFailure ConnectFailure::Parse(std::string_view text) {
  // connection to server at "ADDRESS", port PORT failed: [SEVERITY:  SQLSTATE: ]MESSAGE
  constexpr std::string_view kLeadEnd = " failed: ";
  constexpr std::string_view kLocation = "\nLOCATION:  ";  // Then: ROUTINE, FILE:LINE
  const std::size_t location = text.rfind(kLocation);
  std::string_view routine = location == kNotFound ? "" : text.substr(location + kLocation.size());
  routine = routine.substr(0, routine.find(','));
  text = text.substr(0, text.find('\n'));
  if (const std::size_t at = text.find(kLeadEnd);
      at != kNotFound && text.starts_with("connection to server")) {
    text.remove_prefix(at + kLeadEnd.size());
  }
  if (const std::size_t at = text.find(":  "); at != kNotFound) {
    const std::string_view rest = text.substr(at + 3);
    if (IsSqlstate(rest.substr(0, 5)) && rest.substr(5).starts_with(": ")) {
      return {std::string(rest.substr(0, 5)), std::string(rest.substr(7)), std::string(routine)};
    }
  }
  return {"", std::string(text)};
}

const Cause& ConnectFailure::cause() const {
  if (!sqlstate.empty()) return Classify(sqlstate, message, routine);
  if (ContainsAny(message, {"SSL SYSCALL", "unexpected eof", "closed unexpectedly",
                            "during SSL exchange", "response to SSL negotiation"})) {
    return kDatabaseUnreachable;
  }
  if (ContainsAny(message, {"SSL", "certificate", "private key"})) return kTlsFailed;
  if (ContainsAny(message, {"no password supplied", "server signature"})) return kLoginRejected;
  if (UnknownLogin() || ContainsAny(message, {"GSSAPI", "SSPI", "Kerberos"})) {
    return kLoginMethodUnsupported;
  }
  return kDatabaseUnreachable;
}

bool ConnectFailure::ServerLacksTls() const {
  return sqlstate.empty() && Contains(message, "server does not support SSL");
}

bool ConnectFailure::UnknownLogin() const {
  return sqlstate.empty() && ContainsAny(message, {"SASL authentication mechanisms",
                                                   "AUTH_REQ_SASL_CONT", "authentication method"});
}

}  // namespace vastcdc::db
