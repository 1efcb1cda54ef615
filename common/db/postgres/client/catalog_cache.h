#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/db/postgres/client/connection.h"

namespace vastcdc::db {

// Answers that depend on the catalog alone. A poll asks the same questions again and again, and for
// thousands of tables they cost the server far more than to tell whether anything has changed.
class CatalogCache {
 public:
  // While it lives, answers are kept, and those that were kept under the same stamp are used.
  class Use {
   public:
    Use(CatalogCache& cache, std::string stamp);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

    // Whether the stamp is another than the last time.
    [[nodiscard]] bool changed() const { return changed_; }

   private:
    CatalogCache& cache_;
    const bool changed_;
  };

  // `question` is a query and its parameters.
  [[nodiscard]] Rows Get(std::vector<std::string> question, const std::function<Rows()>& ask);
  // After DDL of our own.
  void Clear();

 private:
  using Answers = std::map<std::vector<std::string>, Rows>;

  std::optional<std::string> stamp_;
  bool in_use_ = false;
  Answers answers_;
  Answers unused_;  // So far, in this use.
};

}  // namespace vastcdc::db
