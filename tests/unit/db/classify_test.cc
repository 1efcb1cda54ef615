#include "common/db/postgres/client/classify.h"

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(ClassifyPlugin, ALibraryThatIsMissingOrNotListed) {
  EXPECT_EQ(Classify("42501", "library \"wal2json\" may not be used as an output plugin").reason,
            "PluginUnsupported");
  EXPECT_EQ(
      Classify("58P01", "could not access file \"wal2json\": No such file or directory").reason,
      "PluginUnsupported");
}

TEST(ClassifyTest, KnowsTheErrorsOfBothFamilies) {
  struct Case {
    Cause cause;
    const char* sqlstate;
    const char* message;
  };
  const Case cases[] = {
      {kSlotBusy, "55006", R"(replication slot "s" is active for PID 7)"},
      {kSlotBusy, "55006", R"(replication slot "s" is already active)"},
      {kSlotBusy, "55006", "复制槽正在使用"},
      {kSlotLost, "58P01",
       "requested WAL segment 000000010000000000000001 has already been removed"},
      {kNoFreeSlot, "53400", "all replication slots are in use"},
      {kNoFreeSlot, "55000", "replication slots can only be used if max_replication_slots > 0"},
      {kWalLevelNotLogical, "55000", "logical decoding requires wal_level >= logical"},
      {kWalLevelNotLogical, "55000", R"(logical decoding requires "wal_level" >= "logical")"},
      {kWalLevelNotLogical, "55000", "replication slots can only be used if wal_level >= archive"},
      {kHostNotAllowed, "28000", R"(no pg_hba.conf entry for host "::1", user "u", SSL off)"},
      {kHostNotAllowed, "28000", R"(pg_hba.conf rejects connection for host "::1")"},
      {kWrongPort, "22023", "logical replication should connect HA port in thread_pool"},
      {kWrongPort, "28000", "Normal user is not allowed to use HA channel!"},
      {kTlsFailed, "57P03", "SSL connection is required by the database system"},
      {kTlsFailed, "28000", "connection requires a valid client certificate"},
      {kLoginRejected, "28P01", R"(password authentication failed for user "certificate")"},
      {kLoginRejected, "28P01", "Invalid username/password,login denied."},
      {kLoginRejected, "28000", "The account has been locked."},
      {kPermissionDenied, "28000", R"(role "u" is not permitted to login)"},
      {kPermissionDenied, "42501", "must be superuser or replication role to start walsender"},
      {kDatabaseMissing, "3D000", R"(database "d" does not exist)"},
      {kBadEncoding, "22021", R"(invalid byte sequence for encoding "UTF8": 0xd6 0xd0)"},
      {kBadEncoding, "22P05", "character with byte sequence 0x81 0x40 has no equivalent"},
      {kDatabaseBusy, "55P03", "canceling statement due to lock timeout"},
      {kDatabaseBusy, "YY003", "Lock wait timeout: thread 1 on node n waiting for ShareLock"},
      {kDatabaseBusy, "57014", "canceling statement due to statement timeout"},
      {kDatabaseBusy, "40P01", "deadlock detected"},
      {kDatabaseBusy, "53300", "sorry, too many clients already"},
      {kDatabaseUnreachable, "57P01", "terminating connection due to administrator command"},
      {kDatabaseUnreachable, "57P03", "the database system is starting up"},
      {kDatabaseError, "08P01", "insufficient data left in message"},
      {kDatabaseError, "42704", R"(type "t" does not exist)"},
      {kDatabaseError, "22P02", R"(invalid input syntax: "all replication slots are in use")"},
      {kDatabaseError, "", ""},
  };
  for (const auto& [cause, sqlstate, message] : cases) {
    EXPECT_EQ(Classify(sqlstate, message).reason, cause.reason) << message;
  }
}

TEST(ClassifyTest, NeedsNoEnglish) {
  struct Case {
    Cause cause;
    const char* sqlstate;
    const char* message;
    const char* routine = "";
  };
  const Case cases[] = {
      {kHostNotAllowed, "28000", R"(主机"::1"在pg_hba.conf中没有记录, SSL 关闭)",
       "ClientAuthentication"},
      {kTlsFailed, "28000", "需要客户端证书", "ClientAuthentication"},
      {kPermissionDenied, "28000", R"(角色"u"不能登录)", "InitializeSessionUserId"},
      {kLoginRejected, "28000", R"(帐户"HAL"已锁定)"},
      {kWrongPort, "22023", "逻辑复制应连接HA端口"},
      {kWrongPort, "57P03", "此端口不供gsql使用"},
      {kTlsFailed, "57P03", "必须使用SSL连接"},
      {kWalLevelNotLogical, "55000", "需要wal_level >= logical"},
      {kNoFreeSender, "53300", "连接数超过max_wal_senders的值"},
      {kSlotLost, "58P01", "WAL段000000010000000000000001已被删除"},
      {kPluginUnsupported, "58P01", R"(无法访问文件"wal2json")"},
      {kPermissionDenied, "42501", "对表pgoutput_log没有权限"},
      {kDatabaseError, "42601", R"(在"pg_hba.conf"附近有语法错误)"},
  };
  for (const auto& [cause, sqlstate, message, routine] : cases) {
    EXPECT_EQ(Classify(sqlstate, message, routine).reason, cause.reason) << message;
  }
  EXPECT_EQ(ConnectFailure::Parse("致命错误:  28000: 不能登录\n"
                                  "LOCATION:  InitializeSessionUserId, miscinit.c:1\n")
                .cause(),
            kPermissionDenied);
}

TEST(ClassifyTest, AnErrorKeepsItsSqlstate) {
  EXPECT_EQ(SqlstateOf(ServerError("42601", "near \" (SQLSTATE 42P01)\"")), "42601");
  EXPECT_EQ(SqlstateOf(ServerError("", "no code")), "");
  EXPECT_EQ(SqlstateOf(Error(kDatabaseError, "ours")), "");
}

TEST(ClassifyTest, LeavesValuesOutOfMessages) {
  EXPECT_EQ(SafeMessage("22P02", R"(invalid input syntax for type integer: "private")"),
            "invalid input syntax for type integer");
  EXPECT_THAT(SafeMessage("22021", "invalid byte sequence: 0xd6"), Not(HasSubstr("d6")));
  EXPECT_THAT(SafeMessage("P0001", "private"), Not(HasSubstr("private")));
  EXPECT_EQ(SafeMessage("42501", "permission denied for table 表"),
            "permission denied for table 表");
}

TEST(ClassifyTest, ReadsWhatLibpqSaysOfAFailedLogin) {
  const std::string lead = R"(connection to server at "127.0.0.1", port 5432 failed: )";
  const auto refused =
      ConnectFailure::Parse(lead + "FATAL:  28P01: login failed: no\nDETAIL:  private\n");
  EXPECT_EQ(refused.sqlstate, "28P01");
  EXPECT_EQ(refused.message, "login failed: no");

  const auto reason = [&](const char* text) {
    return ConnectFailure::Parse(lead + text).cause().reason;
  };
  EXPECT_EQ(reason("Connection refused\n\tIs the server running?"), "DatabaseUnreachable");
  EXPECT_EQ(reason("SSL SYSCALL error: EOF detected"), "DatabaseUnreachable");
  EXPECT_EQ(reason("SSL error: certificate verify failed"), "TlsFailed");
  EXPECT_EQ(reason("fe_sendauth: no password supplied"), "LoginRejected");
}

RC_GTEST_PROP(ClassifyTest, AnyTextBecomesOneBoundedLineOfUtf8, (const std::string& text)) {
  const ConnectFailure failure = ConnectFailure::Parse("FATAL:  " + text);
  for (const std::string& message : {failure.message, std::string(490, 'x') + "中中中中" + text}) {
    const std::string line = SafeMessage(failure.sqlstate, message);
    RC_ASSERT(IsUtf8(line) && !Contains(line, "\n") && line.size() <= std::size_t{500});
  }
}

}  // namespace
}  // namespace vastcdc::db
