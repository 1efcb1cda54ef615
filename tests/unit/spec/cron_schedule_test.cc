#include "common/spec/cron_schedule.h"

#include "common/kube/encoding.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

TEST(CronScheduleTest, FindsTheNextTimeAsACronJobDoes) {
  const WallTime friday = kube::ParseTime("2024-03-01T12:00:00Z").value();
  const std::vector<std::pair<const char*, const char*>> cases{
      {"* * * * *", "2024-03-01T12:01:00Z"},
      {"30  3 * * *", "2024-03-02T03:30:00Z"},
      {"*/20 * ? * *", "2024-03-01T12:20:00Z"},
      {"0 2/5 * * *", "2024-03-01T17:00:00Z"},
      {"0 1,9-15/4 * * *", "2024-03-01T13:00:00Z"},
      {"0 0 * * Mon-FRI", "2024-03-04T00:00:00Z"},
      {"0 0 29 feb *", "2028-02-29T00:00:00Z"},
      {"0 0 15 * 2", "2024-03-05T00:00:00Z"},   // The day or the weekday.
      {"0 0 */2 * 2", "2024-03-03T00:00:00Z"},  // A step restricts the day too.
      {"@weekly", "2024-03-03T00:00:00Z"},
      {"@hourly", "2024-03-01T13:00:00Z"},
  };
  for (const auto& [text, next] : cases) {
    const auto schedule = CronSchedule::Parse(text);
    ASSERT_TRUE(schedule) << text;
    EXPECT_EQ(kube::FormatTime(schedule->Next(friday)), next) << text;
  }
}

TEST(CronScheduleTest, RefusesWhatACronJobWouldRefuseOrNeverRun) {
  for (const char* text : {"",
                           "daily",
                           "@every 1h",
                           "* * * *",
                           "0 * * * * *",
                           "60 * * * *",
                           "* 24 * * *",
                           "* * 0 * *",
                           "* * * 13 *",
                           "* * * * 7",
                           "5-1 * * * *",
                           "-1 * * * *",
                           "1- * * * *",
                           "*/0 * * * *",
                           "*/ * * * *",
                           "1, * * * *",
                           "1/2/3 * * * *",
                           "*/4294967295 * * * *",
                           "mon * * * *",
                           "TZ=UTC * * * *",
                           "0 0 30 2 *"}) {
    EXPECT_FALSE(CronSchedule::Parse(text)) << text;
  }
}

}  // namespace
}  // namespace vastcdc
