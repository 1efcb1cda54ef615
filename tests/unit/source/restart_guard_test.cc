#include "worker/source/postgres/stream/restart_guard.h"

#include <random>

#include "common/state/checkpoint.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

constexpr Duration kPeriod = 17s;

// How openGauss 6.0 moves a slot's restart_lsn, and when decoding from there overlooks DDL.
class SlotModel {
 public:
  struct Transaction {
    std::uint64_t xid;
    Lsn began;
    bool logs;  // Only then does it hold restart_lsn.
    bool has_ddl;
    int ends_at;
    std::optional<Lsn> ended;
  };

  void Begin(bool logs, bool has_ddl, int seconds) {
    transactions_.push_back({transactions_.size() + 1, Log(), logs, has_ddl, now_ + seconds});
  }

  void Tick() {
    ++now_;
    for (Transaction& transaction : transactions_) {
      if (!transaction.ended && transaction.ends_at <= now_) transaction.ended = Log();
    }
    if (now_ % 15 == 0 && records_.back() != wal_) LogRunning();
  }

  void LogRunning() {
    records_.push_back(Log());
    if (!candidate_) Propose(records_.back());
  }

  // As the server does when it decodes from restart_lsn again.
  void Redecode() {
    for (const Lsn record : records_) {
      if (record > restart && (record <= confirmed || !candidate_)) Propose(record);
    }
  }

  void Confirm(Lsn position) {
    if (position <= confirmed) return;
    confirmed = position;
    if (!candidate_ || candidate_->first > position) return;
    restart = std::exchange(candidate_, std::nullopt)->second;
  }

  [[nodiscard]] TransactionPoll Poll() const {
    return {wal_, OldestAt(wal_), transactions_.size() + 1, wal_,
            WallTime(std::chrono::seconds(now_))};
  }

  [[nodiscard]] bool HasDdlFrom(std::uint64_t xid) const {
    return std::ranges::any_of(transactions_, [&](const Transaction& transaction) {
      return transaction.has_ddl && transaction.ended && transaction.xid >= xid;
    });
  }

  [[nodiscard]] bool StartOverlooksDdl() const {
    const auto next = std::ranges::upper_bound(records_, restart);
    const std::optional<std::uint64_t> oldest = OldestAt(next == records_.end() ? wal_ : *next);
    return oldest && std::ranges::any_of(transactions_, [&](const Transaction& transaction) {
             return transaction.has_ddl && transaction.ended && *transaction.ended < restart &&
                    transaction.xid > *oldest;
           });
  }

  Lsn Log(std::uint64_t bytes = 8) { return wal_ = Lsn(wal_.offset() + bytes); }
  [[nodiscard]] Lsn wal() const { return wal_; }

  Lsn restart{8};
  Lsn confirmed{8};

 private:
  static bool RunsAt(const Transaction& transaction, Lsn lsn) {
    return transaction.began <= lsn && (!transaction.ended || *transaction.ended > lsn);
  }

  [[nodiscard]] std::optional<std::uint64_t> OldestAt(Lsn lsn) const {
    for (const Transaction& transaction : transactions_) {
      if (RunsAt(transaction, lsn)) return transaction.xid;
    }
    return std::nullopt;
  }

  void Propose(Lsn record) {
    Lsn point = record;
    for (const Transaction& transaction : transactions_) {
      if (!transaction.logs || !RunsAt(transaction, record)) continue;
      point = std::min(point, *std::prev(std::ranges::upper_bound(records_, transaction.began)));
    }
    if (point > restart) candidate_ = {record, point};
  }

  int now_ = 0;
  Lsn wal_{8};
  std::vector<Transaction> transactions_;
  std::vector<Lsn> records_{Lsn(8)};
  std::optional<std::pair<Lsn, Lsn>> candidate_;  // From when on it is valid, and the point.
};

// A worker that has always delivered everything.
class RestartGuardTest : public testing::Test {
 protected:
  void Work() {
    guard_.NoteRestart(server_.restart);
    guard_.Observe(server_.Poll(), server_.HasDdlFrom(guard_.state().ranges.back().xid));
    if (guard_.state().waits > 0) server_.Log();
    delivered_ = server_.wal();
    server_.Confirm(ConfirmablePosition(delivered_, guard_.state()));
  }

  void WorkFor(int seconds) {
    for (; seconds > 0; --seconds) {
      server_.Tick();
      server_.Log();
      Work();
    }
  }

  // Whether tables would be copied again.
  bool Restart() {
    guard_ = RestartGuard(guard_.state(), kPeriod);
    server_.Redecode();
    if (!guard_.OverlooksFrom(server_.restart)) return false;
    server_.Confirm(std::min(delivered_, guard_.state().limit));
    return guard_.OverlooksFrom(server_.restart).has_value();
  }

  SlotModel server_;
  RestartGuard guard_{{.ranges = {{.until = Lsn(8), .xid = 1}}}, kPeriod};
  Lsn delivered_;
};

TEST_F(RestartGuardTest, WithoutItTheSlotComesToOverlookDdl) {
  server_.Begin(/*logs=*/false, /*has_ddl=*/false, 100);
  server_.Begin(/*logs=*/true, /*has_ddl=*/true, 1);
  for (int second = 0; second < 40; ++second) {
    server_.Tick();
    server_.Confirm(server_.Log());
  }
  EXPECT_TRUE(server_.StartOverlooksDdl());
}

TEST_F(RestartGuardTest, TheSlotStaysBeforeDdlUntilOlderTransactionsHaveLongEnded) {
  WorkFor(20);
  const Lsn before = server_.wal();
  EXPECT_EQ(server_.confirmed, before);
  server_.Begin(false, false, 100);
  server_.Begin(true, true, 1);
  WorkFor(130);
  EXPECT_EQ(server_.confirmed, before);
  WorkFor(40);
  EXPECT_EQ(server_.confirmed, server_.wal());
  EXPECT_EQ(guard_.state().ranges.size(), 1U);
}

TEST_F(RestartGuardTest, OneDdlIsWaitedOutHoweverMuchWalIsHeld) {
  WorkFor(20);
  server_.Begin(false, false, 100);
  server_.Begin(true, true, 1);
  server_.Log(1 << 30);
  for (int second = 0; second < 200; ++second) {
    WorkFor(1);
    ASSERT_FALSE(Restart()) << second;
  }
}

TEST_F(RestartGuardTest, DdlThatNeverPausesHoldsBoundedWalAndIsThenToldOf) {
  for (int second = 0; second < 600; ++second) {
    server_.Begin(true, true, 1);
    server_.Log(8 << 20);
    WorkFor(1);
    ASSERT_LT(server_.wal().BytesSince(server_.confirmed), 300U << 20U);
    ASSERT_LT(guard_.state().ranges.size(), 5U);
  }
  EXPECT_TRUE(Restart());
  WorkFor(70);
  EXPECT_FALSE(Restart());
}

TEST_F(RestartGuardTest, NoStartOverlooksDdlOrNeedsACopy) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    server_ = {};
    guard_ = RestartGuard({.ranges = {{.until = Lsn(8), .xid = 1}}}, kPeriod);
    delivered_ = {};
    std::mt19937 random(seed);
    const auto one_in = [&](unsigned n) { return random() % n == 0; };
    int stopped_for = 0;
    for (int second = 0; second < 600; ++second) {
      if (one_in(60)) server_.Begin(one_in(2), one_in(9), static_cast<int>(random() % 70));
      if (one_in(4)) server_.Begin(true, one_in(20), static_cast<int>(random() % 3));
      if (one_in(50)) server_.LogRunning();
      server_.Tick();
      if (stopped_for == 0) {
        Work();
        if (one_in(15)) stopped_for = 1 + static_cast<int>(random() % 30);
      } else if (--stopped_for == 0) {
        ASSERT_FALSE(Restart()) << seed << " " << second;
        ASSERT_FALSE(server_.StartOverlooksDdl()) << seed << " " << second;
      }
    }
    const Lsn end = server_.wal();
    WorkFor(200);
    ASSERT_GT(server_.restart, end) << seed;
  }
}

}  // namespace
}  // namespace vastcdc::postgres
