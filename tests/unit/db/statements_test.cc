#include "common/db/postgres/admin/statements.h"

#include "common/db/causes.h"
#include "common/db/postgres/admin/preflight.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

std::vector<std::string> HbaFixes(const char* refusal, std::optional<Family> family) {
  const SourceSpec source{.endpoints = {{"db", 5432, 5432}}, .database = "all", .user = "cdc"};
  std::vector<std::string> lines;
  for (Fix& fix : ExplainLogin(Error(kHostNotAllowed, "{}", refusal), source, family).fixes) {
    if (!fix.text.starts_with('#')) lines.push_back(std::move(fix.text));
  }
  return lines;
}

TEST(StatementsTest, HbaLinesSuitTheServerThatRefused) {
  using ::testing::ElementsAre;
  EXPECT_THAT(HbaFixes(R"(no entry for host "fd00::7", user "cdc", no encryption)", std::nullopt),
              ElementsAre(R"(host "all" cdc fd00::7/128 scram-sha-256)"));
  EXPECT_THAT(HbaFixes(R"(no entry for host "10.0.0.7", user "cdc", SSL off)", Family::kGauss),
              ElementsAre(R"(host "all" cdc 10.0.0.7/32 sha256)",
                          "host replication cdc 10.0.0.7/32 sha256"));
}

TEST(StatementsTest, ARefusalThatEitherFamilyCouldHaveSentGetsTheLinesOfBoth) {
  EXPECT_EQ(HbaFixes(R"(no entry for host "10.0.0.7", user "cdc", SSL off)", std::nullopt).size(),
            3U);
}

TEST(StatementsTest, TheAddressIsFoundInAnyLanguage) {
  for (const char* refusal : {R"(没有用于主机 "10.0.0.7", 用户"cdc"的 pg_hba.conf 记录)",
                              "kein pg_hba.conf-Eintrag für Host »10.0.0.7«, Benutzer »cdc«"}) {
    EXPECT_THAT(HbaFixes(refusal, Family::kPostgres),
                ::testing::ElementsAre(R"(host "all" cdc 10.0.0.7/32 scram-sha-256)"));
  }
}

TEST(StatementsTest, TheCodeTellsAMissingRightFromARoleThatMayNotLogIn) {
  const auto fix = [](const char* code) {
    const Error error(kPermissionDenied, "权限不够 (SQLSTATE {})", code);
    return ExplainLogin(error, {.endpoints = {{}}}, Family::kPostgres).fixes.at(0).text;
  };
  EXPECT_THAT(fix("42501"), ::testing::StartsWith("GRANT CONNECT"));
  EXPECT_THAT(fix("28000"), ::testing::EndsWith(" LOGIN;"));
}

TEST(StatementsTest, ALiteralStaysOnOneLine) {
  EXPECT_EQ(Literal("it's 订单"), "'it''s 订单'");
  EXPECT_EQ(Literal("a\nb\\'"), R"(E'a\x0ab\\''')");
}

TEST(StatementsTest, ANameCannotEndADoBlock) {
  EXPECT_EQ(DoBlock("'$do$' '$_do$'").text, "DO $__do$\n'$do$' '$_do$' $__do$;");
}

}  // namespace
}  // namespace vastcdc::db
