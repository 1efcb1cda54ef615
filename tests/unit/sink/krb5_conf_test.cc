#include "worker/sink/kafka/login/krb5_conf.h"

#include <profile.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kafka {
namespace {

// A setting's values as Kerberos's own parser reads them. Nothing if that refuses the text.
std::optional<std::vector<std::string>> Krb5Values(const std::string& text,
                                                   std::vector<const char*> names) {
  const MemoryFile file(text);
  profile_t profile = nullptr;
  if (profile_init_path(file.path().c_str(), &profile) != 0) return std::nullopt;
  names.push_back(nullptr);
  char** list = nullptr;
  std::vector<std::string> values;
  if (profile_get_values(profile, names.data(), &list) == 0) {
    for (char** item = list; *item != nullptr; ++item) values.emplace_back(*item);
    profile_free_list(list);
  }
  profile_release(profile);
  return values;
}

TEST(Krb5ConfTest, KeepsWhatAClientNeedsAndNothingThatNamesAFile) {
  const std::string original = R"(Written by the administrator
[logging]
 default = FILE:/var/log/krb5.log
[libdefaults]*
	default_realm = A.COM
  ; a comment
  qualify_shortname = ""
  permitted_enctypes* = aes256-cts -des3
  default_ccache_name = KEYRING:persistent:%{uid}
  fcc-mit-ticketflags = true
  A.COM = {
    pkinit_identities = PKCS11:absent.so
    clockskew = 1
  }
[realms]
  A.COM =
  {
    kdc = one.a.com:88
    auth_to_local_names = {
      kdc = nested
    }
    kdc=[::1]:88
    pkinit_anchors = FILE:/ca.pem
  }*
[domain_realm]
  .a.com = A.COM
[capaths]
  A.COM = {
    B.COM = .
  }
)";
  const std::string rewritten = RewriteKrb5Conf(original);
  using Names = std::vector<const char*>;
  for (const Names& kept : {Names{"libdefaults", "default_realm"},
                            {"libdefaults", "qualify_shortname"},
                            {"libdefaults", "permitted_enctypes"},
                            {"realms", "A.COM", "kdc"},
                            {"domain_realm", ".a.com"},
                            {"capaths", "A.COM", "B.COM"}}) {
    EXPECT_THAT(Krb5Values(original, kept).value(), testing::Not(testing::IsEmpty()));
    EXPECT_EQ(Krb5Values(rewritten, kept), Krb5Values(original, kept)) << kept.back();
  }
  for (const char* dropped : {"FILE", "KEYRING", "PKCS11", "nested", "clockskew"}) {
    EXPECT_FALSE(Contains(rewritten, dropped)) << dropped;
  }
}

TEST(Krb5ConfTest, ReverseDnsIsOffUnlessItIsAskedFor) {
  const auto rdns = [](const char* text) {
    return Krb5Values(RewriteKrb5Conf(text), {"libdefaults", "rdns"}).value().at(0);
  };
  EXPECT_EQ(rdns("[realms]"), "false");
  EXPECT_EQ(rdns("[libdefaults]\r\nrdns = true\r\n"), "true");
}

TEST(Krb5ConfTest, RefusesCodeIncludesAndBadSyntaxByLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"module /a.so:b\n[realms]", "line 1 of the config would load code"},
      {"[plugins]\nclpreauth = {\n module = a:/a.so\n}", "line 3 of the config would load code"},
      {"[libdefaults]\nplugin_base_dir=/tmp", "line 2 of the config would load code"},
      {"includedir /etc/krb5.conf.d/\n[realms]", "line 1 of the config includes"},
      {"[realms]\ninclude\t/a", "line 2 of the config includes"},
      {"[domain_realm]\na = b\rinclude /a", "line 2 of the config has a character"},
      {"[domain_realm]\na = " + std::string(2043, 'b') + "include /a", "is longer"},
      {"[realms]\nA = {\nkdc = a # first\n}", "A comment takes a line"},
      {"[realms]\nA = {\n", "within braces"},
      {"[realms]\n}", "not open"},
      {"[realms]\nA =\nkdc = a", "must be {"},
      {"[realms]\nkdc", "name = value"},
      {"a-password", "no section"}};
  for (const auto& one : cases) {
    EXPECT_THAT(ErrorOf([&] { return RewriteKrb5Conf(one.first); }),
                testing::HasSubstr(one.second));
  }
}

// An include of the absent file would fail.
RC_GTEST_PROP(Krb5ConfTest, KerberosReadsWhateverIsAccepted, ()) {
  const auto piece = rc::gen::element<std::string>("[realms]\n", "[domain_realm]\n", "[plugins]\n",
                                                   "A = {\nkdc = a\n}\n", "a = b\n", "kdc = ", "\n",
                                                   "\n", "\r", " ", "\"", "*", "#",
                                                   "include /absent", "A =\n{\n}\n", "a = \"{\"\n");
  const std::string text =
      "[capaths]\n" +
      Join(*rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(piece)), "");
  std::string rewritten;
  if (ReasonOf([&] { rewritten = RewriteKrb5Conf(text); }) == "KerberosFailed") return;
  RC_ASSERT(Krb5Values(rewritten, {"plugins", "a"}) == std::vector<std::string>());
}

}  // namespace
}  // namespace vastcdc::kafka
