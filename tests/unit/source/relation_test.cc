#include "worker/source/postgres/relation.h"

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

}  // namespace
}  // namespace vastcdc::postgres
