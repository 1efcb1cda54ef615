#include "worker/source/postgres/decoding/row_schema.h"

#include "tests/unit/source/wire.h"
#include "tests/unit/support/fake_catalog.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_column.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RowSchemaTest : public testing::Test {
 protected:
  // Null stands for NULL.
  std::shared_ptr<const TableSchema> SchemaOfInsert(const char* id, const char* v,
                                                    std::uint64_t xid = 7) {
    if (!relation_.schema) {
      relation_.schema =
          std::make_shared<const TableSchema>(MakeSchema(relation_.message, catalog_));
    }
    std::vector<Value> values;
    for (const char* text : {id, v}) {
      values.push_back(text == nullptr ? Value() : Value{Value::State::kText, text});
    }
    const Change& change =
        CheckByOwnSchema(checker_, {.new_row = values}, relation_, catalog_, xid);
    EXPECT_EQ(change.row_error, RowError::kNone);
    EXPECT_EQ(change.schema, relation_.schema.get());
    return relation_.schema;
  }

  std::string CanalOfLabel(const char* label) {
    relation_.message.columns[1].type = FakeCatalog::kFirstUserOid;
    const CanalColumn column(SchemaOfInsert("1", label)->columns[1].type);
    std::string text = column.type().mysql_type + " ";
    column.AppendValue(text, label, TimeZone("UTC"));
    return text;
  }

  FakeCatalog catalog_;
  Relation relation_{.message = wire::Table(1)};
  RowChecker checker_{nullptr};
};

TEST_F(RowSchemaTest, ARenamedLabelHasTheNumberOfItsTime) {
  catalog_.former_labels = {{"sad"}, {"sad", "ok"}};
  EXPECT_EQ(CanalOfLabel("ok"), R"(enum('sad','ok') "2")");
  EXPECT_EQ(CanalOfLabel("glad"), R"(enum('sad','glad') "2")");
}

TEST_F(RowSchemaTest, ALabelThatWasNeverSeenIsSentAsTextAndHidesNoLaterOne) {
  EXPECT_EQ(CanalOfLabel("2"), R"(longtext "2")");
  catalog_.labels.emplace_back("calm");
  EXPECT_EQ(CanalOfLabel("calm"), R"(enum('sad','glad','calm') "3")");
}

TEST_F(RowSchemaTest, RowsThatMisfitAlikeShareASchema) {
  relation_.message.columns[1].type = FakeCatalog::kFirstUserOid;
  const auto first = SchemaOfInsert("1", "odd");
  EXPECT_NE(SchemaOfInsert("2", "sad"), first);
  EXPECT_EQ(SchemaOfInsert("3", "odder"), first);
}

TEST_F(RowSchemaTest, ANullIsFromBeforeNotNull) {
  catalog_.rules["v"].not_null = true;
  EXPECT_FALSE(SchemaOfInsert("1", nullptr)->columns[1].not_null);
  EXPECT_TRUE(SchemaOfInsert("2", "a")->columns[1].not_null);
}

TEST_F(RowSchemaTest, TheKeyIsTheOneOfTheRowsTransaction) {
  catalog_.keys = {{"v"}, {"id"}};
  catalog_.key_change = {{"id"}, 100};
  EXPECT_THAT(SchemaOfInsert("1", "a", 99)->key, ElementsAre(0));
  EXPECT_THAT(SchemaOfInsert("1", "a", 101)->key, ElementsAre(1));
  // These two overlap the change, and their NULLs tell on which side of it they are.
  EXPECT_THAT(SchemaOfInsert(nullptr, "a", 99)->key, ElementsAre(1));
  EXPECT_THAT(SchemaOfInsert("1", nullptr, 101)->key, ElementsAre(0));
}

TEST_F(RowSchemaTest, ARowFromBeforeAnyKeyHasNone) {
  EXPECT_THAT(SchemaOfInsert(nullptr, "a")->key, IsEmpty());
  EXPECT_THAT(SchemaOfInsert("1", "a")->key, ElementsAre(0));
}

TEST_F(RowSchemaTest, ADroppedKeyEndsWithTheFirstTransactionAfterItIsForgotten) {
  catalog_.keys = {{}, {"id"}};
  EXPECT_THAT(SchemaOfInsert("1", "a", 7)->key, ElementsAre(0));
  catalog_.keys = {std::vector<std::string>()};
  EXPECT_THAT(SchemaOfInsert("2", "a", 7)->key, ElementsAre(0));
  EXPECT_THAT(SchemaOfInsert("1", "b", 8)->key, IsEmpty());
}

TEST_F(RowSchemaTest, ARenamedKeyStaysDeferrable) {
  catalog_.keys = {{"later"}};
  catalog_.rules["later"] = {
      .in_deferrable_key = true, .type = relation_.message.columns[0].type, .place = 0};
  EXPECT_TRUE(SchemaOfInsert("1", "a")->key_is_deferrable);
}

TEST_F(RowSchemaTest, ANewRelationMessageStartsAfresh) {
  EXPECT_THAT(SchemaOfInsert("1", "a")->key, ElementsAre(0));
  catalog_.keys = {{"v"}};
  relation_.schema = nullptr;
  EXPECT_THAT(SchemaOfInsert("1", "a")->key, ElementsAre(1));
}

}  // namespace
}  // namespace vastcdc::postgres
