#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.h"

namespace vastcdc {

// Something to run or to paste as it stands, but for words in angle brackets.
struct Fix {
  enum class Place {
    kSql,
    kHba,
    kServerSettings,
    kMysqlSettings,
    kKafkaTools,
    kBrokerSettings,
    kManifest
  };

  Place place = Place::kSql;
  std::string text;

  friend bool operator==(const Fix&, const Fix&) = default;
};

// An Error that keeps the exact way out apart from what was seen.
struct Problem {
  Cause cause;
  std::string seen;
  std::vector<Fix> fixes;

  [[nodiscard]] static Problem Of(const Error& error, std::vector<Fix> fixes = {});
  // What was seen, followed by the fixes.
  [[nodiscard]] std::string Detail() const;
  [[nodiscard]] Error ToError() const { return {cause, "{}", Detail()}; }
};

// The results of checks that go on after a failure, so that all can be fixed at once.
class Checklist {
 public:
  enum class Outcome { kPassed, kWarning, kFailed, kSkipped };

  struct Item {
    std::string subject;
    Outcome outcome = Outcome::kPassed;
    std::string note;                // What was found, or why nothing was.
    std::optional<Problem> problem;  // With a warning or a failure.
  };

  void Pass(std::string subject, std::string note);
  void Skip(std::string subject, std::string why);
  void Warn(std::string subject, Problem problem);
  void Fail(std::string subject, Problem problem);
  // Runs `checks`, and counts an Error from them as a failure of `subject`. False if there was one.
  bool Guard(const std::string& subject, const std::function<void()>& checks);

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] std::size_t Count(Outcome outcome) const;
  // Throws the first failure, whose text also tells of the next ones.
  void ThrowIfFailed() const;

 private:
  std::vector<Item> items_;
};

}  // namespace vastcdc
