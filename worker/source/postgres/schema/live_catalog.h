#pragma once

#include <map>

#include "common/base/latest.h"
#include "common/db/postgres/client/database.h"
#include "worker/source/postgres/decoding/table_catalog.h"
#include "worker/source/postgres/decoding/types.h"
#include "worker/source/postgres/schema/definitions.h"

namespace vastcdc::postgres {

// Asks the database. Without `history`, it knows only today. Both must outlive it.
class LiveCatalog : public TableCatalog {
 public:
  explicit LiveCatalog(db::Database& database, const Latest<Definitions>* history = nullptr);

  // Reads with a few queries what MakeSchema will ask of these tables. From then on, nothing is
  // read twice, so the object is for one moment.
  void Preload(const std::set<db::Oid>& tables);

  void MoveTo(Lsn lsn) override { lsn_ = lsn; }
  ColumnType TypeOf(db::Oid type, std::int32_t modifier) override;
  std::vector<std::vector<std::string>> KeysOf(db::Oid table) override;
  std::optional<KeyChange> KeyChangeOf(db::Oid table) override;
  bool RemembersDroppedKey(db::Oid table) override;
  std::vector<std::vector<std::string>> FormerLabelsOf(db::Oid type) override;
  std::map<std::string, ColumnRules> RulesOf(db::Oid table) override;

 private:
  using Rules = std::map<db::Oid, std::map<std::string, ColumnRules>>;
  struct Preloaded {
    db::TableKeys keys;
    Rules rules;
    std::map<std::pair<db::Oid, std::int32_t>, ColumnType> types;
  };
  struct TypeFacts {
    std::string name;  // Empty unless it is built in or from an extension.
    bool is_built_in = false;
    bool has_labels = false;
    bool dropped = false;
    db::Oid base = 0;  // Of a domain.
    std::int32_t base_modifier = -1;
    db::Oid element = 0;  // Of an array.
  };

  [[nodiscard]] std::optional<std::vector<std::string>> FormerKey(db::Oid table) const;
  [[nodiscard]] std::vector<UserType> FormerTypes(db::Oid type) const;
  ColumnType ReadType(db::Oid type, std::int32_t modifier);
  ColumnType BaseTypeOf(db::Oid type, std::int32_t modifier);
  const TypeFacts& FactsOf(db::Oid type);
  ColumnType LabelledTypeOf(db::Oid type);
  Rules ReadRules(const std::set<db::Oid>& tables);
  Rules ReadRules(const std::set<db::Oid>& tables, std::string_view default_sql);
  int MoneyScale();

  db::Database& database_;
  const Latest<Definitions>* history_;
  std::optional<Preloaded> preloaded_;
  Lsn lsn_;
  TypeTraits traits_;
  db::TableKeys keys_today_;
  std::map<db::Oid, TypeFacts> types_;
  std::map<std::pair<db::Oid, std::int32_t>, std::string> declared_;
};

}  // namespace vastcdc::postgres
