#pragma once

#include <bitset>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "common/spec/schema_check.h"

namespace vastcdc {

// A schedule as a Kubernetes CronJob reads it, in UTC.
class CronSchedule {
 public:
  // Five fields, or a macro such as @daily. Nothing for other text, or for a date that never comes.
  [[nodiscard]] static std::optional<CronSchedule> Parse(std::string_view text);

  // The first time in the schedule that is later than `time`.
  [[nodiscard]] WallTime Next(WallTime time) const;

 private:
  struct Field {
    std::bitset<60> values;
    bool wildcard = false;

    // Adds one item of a list. `names` stand for the numbers from `least` on.
    bool Add(std::string_view item, unsigned least, unsigned most, std::string_view names);
  };

  CronSchedule() = default;
  [[nodiscard]] bool RunsOn(std::chrono::sys_days day) const;

  Field minutes_;
  Field hours_;
  Field days_;
  Field months_;
  Field weekdays_;
};

void CheckVerifySchedule(const nlohmann::json& spec, std::vector<FieldProblem>& problems);

}  // namespace vastcdc
