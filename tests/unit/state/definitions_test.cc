#include "common/state/definitions.h"

#include "common/base/base64.h"
#include "common/base/compression.h"
#include "common/base/text.h"
#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

class StoredDefinitionsTest : public testing::Test {
 protected:
  static constexpr std::string_view kSmallest =
      R"({"tables":{"1":{"name":["s","t"],"columns":[[1,"id",0,false,""]],"key":[1],"indexes":{"i":[1]}}},)"
      R"("storage":{"1":{"parts":{"1":{"toast":7}}}},"types":[{"kind":3,"declared":""}]})";

  // Its names do not compress, and its key is its last column.
  static TableDefinition Table(TableId id, int width, bool keyed = true) {
    TableSchema table{.name = {"s", "t"}, .id = id};
    for (int i = 1; i <= width; ++i) {
      table.columns.push_back(NumberedColumn(i, Sha256Hex(fmt::format("{} {}", id, i))));
    }
    if (keyed) table.key = {table.columns.size() - 1};
    return {std::make_shared<TableSchema>(table), {{"i", {1}}}, 5};
  }

  static std::string Refusal(std::string_view frame) {
    return ErrorOf([&] { (void)ParseDefinitions(ToBase64(frame), "it"); });
  }
};

RC_GTEST_PROP(DefinitionsPropertyTest, AnyTableRoundTrips,
              (std::uint32_t id, std::uint64_t large, int size, bool flag,
               const std::set<std::int8_t>& numbers)) {
  const auto name = *rc::gen::elementOf(std::vector<std::string>{"", "a", "{\"\\", "键\n"});
  TableSchema table{.name = {name, "t"}, .id = id, .key_is_deferrable = flag};
  for (const std::int8_t number : numbers) {
    // Types of one name can differ.
    ColumnType type{.kind = static_cast<TypeKind>(number & 31), .labels = {name}, .declared = name};
    if (number % 3 == 0) type.scale = size;
    if (number % 5 == 0) type = {.length = size, .element = {type}};
    if (number % 7 == 0) table.key.insert(table.key.begin(), table.columns.size());
    table.columns.push_back({name + std::to_string(number), type, flag, name, number});
  }
  const TableDefinitions definitions{
      {{id, {std::make_shared<TableSchema>(table), {{name, {size}}}, ~id, {name}, flag, !flag}}},
      {{id,
        {.parts = {{id, {id}}, {~id, {0, id, ~id, flag, name, name, large}}},
         .last_column = size,
         .database_version = id}}}};
  RC_ASSERT(ParseDefinitions(Serialize(definitions), "it") == definitions);
}

TEST_F(StoredDefinitionsTest, TheWidestTablesKeepOnlyTheirKeysToFitTheBudget) {
  const TableDefinitions whole{{{1, Table(1, 100)}, {2, Table(2, 20)}, {3, Table(3, 4)}}};
  std::size_t budget = Serialize(whole).size();
  EXPECT_EQ(ParseDefinitions(Serialize(whole, budget), "it"), whole);
  TableDefinitions expected = whole;
  for (auto& [id, table] : expected.tables) {
    table = {
        .schema = std::make_shared<TableSchema>(KeyedTable({table.schema->columns.back()}, id)),
        .key_only = true,
        .columns_digest = DigestOfColumns(*table.schema)};
    const std::string text = Serialize(whole, budget - 1);
    EXPECT_LT(text.size(), budget);
    EXPECT_EQ(ParseDefinitions(text, "it"), expected) << id;
    budget = text.size();
  }
}

TEST_F(StoredDefinitionsTest, ATableWithoutAKeyKeepsAllItsColumns) {
  const TableDefinitions whole{{{1, Table(1, 100, /*keyed=*/false)}}};
  EXPECT_EQ(ParseDefinitions(Serialize(whole, 0), "it"), whole);
}

TEST_F(StoredDefinitionsTest, ADamagedOrOversizedFrameIsRefused) {
  const auto damaged = testing::StartsWith("CheckpointDamaged: it has damaged definitions");
  const std::string frame = Compress(kSmallest);
  EXPECT_EQ(Refusal(frame), "no error");
  EXPECT_THAT(Refusal(frame.substr(0, frame.size() - 1)), damaged);
  EXPECT_THAT(Refusal(kSmallest), damaged);
  EXPECT_THAT(ErrorOf([] { (void)ParseDefinitions("no base64!", "it"); }), damaged);
  // A header that promises 2^56 bytes, which could not be allocated.
  EXPECT_THAT(Refusal(std::string_view("\x28\xB5\x2F\xFD\xC0\0\0\0\0\0\0\0\0\1", 14)), damaged);
}

TEST_F(StoredDefinitionsTest, WrongFieldIsDamageAndNeverADefault) {
  const std::vector<std::pair<std::string_view, std::string_view>> edits{
      {R"("id",0)", R"("id",1)"},
      {R"("key":[1])", R"("key":[2])"},
      {R"("kind":3)", R"("kind":200)"},
      {R"("toast":7)", R"("toast":-7)"},
      {R"("i":[1])", R"("i":[4294967297])"},
      {R"({"1":{"name")", R"({"t":{"name")"},
      {R"("storage")", R"("storag")"},
      {R"(,false,"")", ""},
  };
  for (const auto& [from, to] : edits) {
    std::string text(kSmallest);
    text.replace(text.find(from), from.size(), to);
    EXPECT_THAT(Refusal(Compress(text)), testing::StartsWith("CheckpointDamaged")) << from;
  }
}

}  // namespace
}  // namespace vastcdc
