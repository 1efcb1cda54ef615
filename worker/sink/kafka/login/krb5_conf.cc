#include "worker/sink/kafka/login/krb5_conf.h"

#include <algorithm>
#include <vector>

#include "common/base/text.h"
#include "worker/sink/kafka/login/causes.h"

namespace vastcdc::kafka {
namespace {

// Kerberos reads 2 KiB at a time, and takes the rest of a longer line for a line of its own.
constexpr std::size_t kMaxKrb5LineBytes = 1000;

constexpr std::string_view kKeptLibdefaults =
    "allow_des3 allow_rc4 allow_weak_crypto canonicalize clockskew default_realm "
    "default_tgs_enctypes default_tkt_enctypes dns_canonicalize_hostname dns_fallback "
    "dns_lookup_kdc dns_lookup_realm dns_uri_lookup kdc_timesync permitted_enctypes "
    "qualify_shortname rdns realm_try_domains request_timeout ticket_lifetime udp_preference_limit";
constexpr std::string_view kKeptOfRealms = "kdc master_kdc primary_kdc sitename";

bool IsOneOf(std::string_view word, std::string_view words) {
  return std::ranges::count(Split(words, ' '), word) > 0;
}

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(
      text, [&](char c) { return IsAlphanumeric(c) || Contains(punctuation, {&c, 1}); });
}

// A * after a name hides later files, of which there are none.
std::string_view WithoutStar(std::string_view text) {
  return text.ends_with('*') ? text.substr(0, text.size() - 1) : text;
}

class Krb5ConfRewriter {
 public:
  std::string Rewrite(std::string_view text) {
    for (const std::string_view line : Split(text, '\n')) {
      ++line_number_;
      Take(Trim(line));
    }
    if (section_.empty()) Refuse("ends the text, which has no section such as [realms]");
    if (!groups_.empty() || awaits_brace_) Refuse("ends the text within braces. Close them");
    // The first value counts, so this is a default. Reverse DNS seldom gives a broker's name.
    return out_ + "[libdefaults]\n rdns = false\n";
  }

 private:
  void Take(std::string_view line) {
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) return;
    if (line.size() > kMaxKrb5LineBytes) Refuse("is longer than 1000 bytes");
    const std::string_view word = line.substr(0, line.find_first_of(" \t="));
    if (IsOneOf(word, "include includedir")) {
      Refuse("includes other files. Remove it, and copy their realms into this one");
    }
    if (IsOneOf(WithoutStar(word), "module plugin_base_dir")) Refuse("would load code. Remove it");
    if (std::exchange(awaits_brace_, false)) {
      if (line != "{") Refuse("must be {, since the setting before it has no value");
    } else if (line.starts_with('[')) {
      OpenSection(WithoutStar(line));
    } else if (line.starts_with('}')) {
      CloseGroup();
    } else if (!section_.empty()) {  // Kerberos takes what comes before for a comment.
      TakeRelation(line);
    }
  }

  void OpenSection(std::string_view line) {
    if (!groups_.empty()) Refuse("starts a section within braces. Close them first");
    if (!line.ends_with(']') || line.size() < 3) Refuse("must be a name in brackets, and no more");
    section_ = line.substr(1, line.size() - 2);
    if (IsOneOf(section_, "libdefaults realms domain_realm capaths")) {
      out_ += fmt::format("[{}]\n", section_);
    }
  }

  void CloseGroup() {
    if (groups_.empty()) Refuse("closes a brace that is not open");
    if (IsInKeptGroup()) out_ += " }\n";
    groups_.pop_back();
  }

  void TakeRelation(std::string_view line) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) Refuse("must have the form name = value");
    const std::string_view name = WithoutStar(Trim(line.substr(0, equals)));
    std::string_view value = Trim(line.substr(equals + 1));
    if (value.empty() || value == "{") {
      awaits_brace_ = value.empty();
      groups_.push_back(name);
      if (IsInKeptGroup()) out_ += fmt::format(" {} = {{\n", Checked(name));
    } else if (IsKept(name)) {
      if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) {
        value = value.substr(1, value.size() - 2);
      }
      if (!IsMadeOf(value, "-+._:/[], \t")) {
        Refuse("has a character that no value needs. A comment takes a line of its own");
      }
      out_ += fmt::format(" {} = \"{}\"\n", Checked(name), value);
    }
  }

  [[nodiscard]] bool IsInKeptGroup() const {
    return groups_.size() == 1 && IsOneOf(section_, "realms capaths");
  }

  [[nodiscard]] bool IsKept(std::string_view name) const {
    if (IsInKeptGroup()) return section_ == "capaths" || IsOneOf(name, kKeptOfRealms);
    return groups_.empty() && (section_ == "domain_realm" ||
                               (section_ == "libdefaults" && IsOneOf(name, kKeptLibdefaults)));
  }

  [[nodiscard]] std::string_view Checked(std::string_view name) const {
    if (name.empty() || !IsMadeOf(name, "-._")) {
      Refuse("must begin with a name of letters, digits, dots, hyphens and underscores");
    }
    return name;
  }

  // The line is not quoted, since the field may name another secret by mistake.
  [[noreturn]] void Refuse(std::string_view problem) const {
    throw Error(kKerberosFailed, "line {} of the config {}", line_number_, problem);
  }

  std::string out_;
  std::size_t line_number_ = 0;
  std::string_view section_;
  std::vector<std::string_view> groups_;
  bool awaits_brace_ = false;
};

}  // namespace

std::string RewriteKrb5Conf(std::string_view text) { return Krb5ConfRewriter().Rewrite(text); }

}  // namespace vastcdc::kafka
