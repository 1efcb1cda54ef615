#include "worker/source/postgres/decoding/relation.h"

#include "tests/unit/support/fake_catalog.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(RelationTest, KeyIsTheOneThatTheTableHadThen) {
  struct Case {
    const char* rule;
    char identity;
    std::string marked;  // Of the columns a, b and c.
    std::vector<std::vector<std::string>> catalog_keys;
    std::vector<std::size_t> key;
  };
  const std::vector<Case> cases{
      {"the catalog gives the order", 'd', "ab", {{"b", "a"}}, {1, 0}},
      {"the message wins over a key made since", 'd', "a", {{"c"}}, {0}},
      {"a remembered key gives its order too", 'd', "ab", {{"c"}, {"b", "a"}}, {1, 0}},
      {"a table had no key then", 'd', "", {{"a"}}, {}},
      {"a FULL table's message names no key", 'f', "abc", {{"c"}}, {2}},
      {"today's key has a column that came later", 'f', "abc", {{"d"}, {"b"}}, {1}},
      {"the key has been dropped since", 'f', "abc", {{}, {"b"}}, {1}},
      {"a FULL table can be keyless", 'f', "abc", {{}}, {}},
      {"an identity index that holds the key", 'i', "ab", {{"a"}}, {0}},
      {"one that does not is the key itself", 'i', "bc", {{"a"}}, {1, 2}},
      {"inserts have a key without any identity", 'n', "", {{"a"}}, {0}},
  };
  for (const Case& one : cases) {
    RelationMessage message{.identity = one.identity};
    for (const char* name : {"a", "b", "c"}) {
      message.columns.push_back({name, one.marked.find(name) != std::string::npos, 23});
    }
    FakeCatalog catalog;
    catalog.keys = one.catalog_keys;
    EXPECT_EQ(MakeSchema(message, catalog).key, one.key) << one.rule;
  }
}

TEST(RelationTest, ARenamedKeyColumnIsFoundByItsPlace) {
  struct Case {
    const char* rule;
    std::map<std::string, ColumnRules> today;
    std::vector<std::size_t> key;
  };
  const auto at = [](std::optional<std::size_t> place, db::Oid type = 23) {
    return ColumnRules{.type = type, .place = place};
  };
  const std::vector<Case> cases{
      {"it is in the place of b", {{"a", at(0)}, {"k", at(1)}}, {1}},
      {"all have been renamed", {{"x", at(0)}, {"k", at(1)}}, {1}},
      {"it was added later", {{"a", at(0)}, {"b", at(1)}, {"k", at(2)}}, {}},
      {"a column before it has been dropped", {{"a", at(0)}, {"k", at({})}}, {}},
      {"it is one that the stream leaves out", {{"a", at(0)}, {"k", at(1)}, {"b", at(2)}}, {}},
      {"its type is another", {{"a", at(0)}, {"k", at(1, 25)}}, {}},
  };
  const RelationMessage message{.identity = 'f', .columns = {{"a", true, 23}, {"b", true, 23}}};
  for (const Case& one : cases) {
    FakeCatalog catalog;
    catalog.keys = {{"k"}};
    catalog.rules = one.today;
    EXPECT_EQ(MakeSchema(message, catalog).key, one.key) << one.rule;
  }
}

}  // namespace
}  // namespace vastcdc::postgres
