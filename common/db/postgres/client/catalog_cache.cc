#include "common/db/postgres/client/catalog_cache.h"

#include <utility>

namespace vastcdc::db {

CatalogCache::Use::Use(CatalogCache& cache, std::string stamp)
    : cache_(cache), changed_(cache.stamp_ != stamp) {
  if (changed_) cache_.Clear();
  cache_.stamp_ = std::move(stamp);
  cache_.unused_ = std::exchange(cache_.answers_, {});
  cache_.in_use_ = true;
}

CatalogCache::Use::~Use() {
  cache_.unused_.clear();
  cache_.in_use_ = false;
}

Rows CatalogCache::Get(std::vector<std::string> question, const std::function<Rows()>& ask) {
  if (!in_use_) return ask();
  answers_.insert(unused_.extract(question));
  const auto known = answers_.find(question);
  if (known != answers_.end()) return known->second;
  return answers_.emplace(std::move(question), ask()).first->second;
}

void CatalogCache::Clear() {
  answers_.clear();
  unused_.clear();
}

}  // namespace vastcdc::db
