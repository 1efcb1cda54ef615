#include "worker/import/canal_import.h"

#include <re2/re2.h>

#include <set>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "common/spec/manifest.h"
#include "common/spec/names.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::import {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The sample files, each with more lines, which override theirs.
Imported Import(const std::string& instance, const std::string& server = "") {
  const std::string folder = VASTCDC_SOURCE_DIR "/tests/data/canal/";
  std::vector files{ReadCanalFile(folder + "shop/instance.properties"),
                    ReadCanalFile(folder + "canal.properties")};
  files[0].text += instance;
  files[1].text += server;
  return ImportCanal(files, [] { return "+08:00"; });
}

Pipeline Loaded(Imported imported) {
  RE2::GlobalReplace(&imported.manifest, kPlaceholder, "x");
  return ParseManifest(imported.manifest, "file");
}

std::string NameOfImport(const std::string& path, const std::string& topic = "t",
                         const std::string& destinations = "") {
  std::vector<CanalFile> files{{path, "canal.mq.topic=" + topic}};
  if (!destinations.empty())
    files.push_back({"canal.properties", "canal.destinations=" + destinations});
  return Loaded(ImportCanal(files, [] { return "UTC"; })).name;
}

TEST(CanalImportTest, NamesThePipelineAfterItsInstance) {
  for (const char* path : {"conf/shop/instance.properties", "shop.instance.properties",
                           "conf/instance-shop.properties", "shop.properties"}) {
    EXPECT_EQ(NameOfImport(path), "shop") << path;
    EXPECT_EQ(NameOfImport(path, "t", "other, shop"), "shop") << path;
  }
}

TEST(CanalImportTest, NoTwoInstancesGetOneName) {
  const std::string long_name(45, 'a');
  const std::vector<std::string> instances{"shop", "Shop", "partner_a",     "partner-a",
                                           "订单", "用户", long_name + "1", long_name + "2"};
  for (const char* destinations : {"", "shop"}) {
    std::set<std::string> names;
    for (const std::string& instance : instances) {
      names.insert(NameOfImport(instance + ".instance.properties", "t", destinations));
    }
    EXPECT_EQ(names.size(), instances.size());
  }
  EXPECT_NE(NameOfImport("example/instance.properties", "a"),
            NameOfImport("example/instance.properties", "b"));
  EXPECT_NE(NameOfImport("copies/instance.properties", "a", "a,b"),
            NameOfImport("copies/instance.properties", "b", "a,b"));
}

TEST(CanalImportTest, EachPlaceholderIsRefusedUntilItIsFilledIn) {
  const std::string manifest =
      ImportCanal({{"a.properties", "canal.instance.filter.regex=a\\\\.(?!x).*"}}, [] {
        return "UTC";
      }).manifest;
  const std::string refusal = ErrorOf([&] { return ParseManifest(manifest, "file"); });
  for (const std::string field : {"source.host", "source.database", "source.user",
                                  "tables.include[0]", "kafka.brokers[0]", "kafka.topic"}) {
    EXPECT_THAT(refusal, HasSubstr("spec." + field + ": still holds REPLACE_ME"));
  }
}

TEST(CanalImportTest, CarriesOverFiltersTopicsAndPartitions) {
  const Imported imported = Import("");
  const Pipeline pipeline = Loaded(imported);
  EXPECT_THAT(imported.notes, ElementsAre());
  EXPECT_EQ(pipeline.name, "shop");
  EXPECT_FALSE(pipeline.snapshot.initial);
  EXPECT_TRUE(pipeline.tables.selection.Selects({"shop", "log_1"}));
  EXPECT_FALSE(pipeline.tables.selection.Selects({"shop", "log_old"}));
  EXPECT_EQ(TopicFor(pipeline, {"shop", "log_1"}), "shop_logs");
  EXPECT_EQ(TopicFor(pipeline, {"shop", "users"}), "shop");
  EXPECT_EQ(PartitionsInUse(pipeline.kafka.canal, "shop"), 6);
  EXPECT_FALSE(pipeline.kafka.canal.keyed);
  EXPECT_EQ(pipeline.kafka.compression, "snappy");
  EXPECT_EQ(pipeline.kafka.brokers.size(), 2U);
}

TEST(CanalImportTest, SendsDdlWhereCanalDidAndNoRowsAfterIt) {
  const Pipeline usual = Loaded(Import(""));
  EXPECT_TRUE(usual.kafka.canal.ddl && usual.kafka.canal.truncate);
  EXPECT_THAT(usual.snapshot.repair, ElementsAre());
  const CanalSpec filtered = Loaded(Import("canal.instance.filter.query.ddl=true")).kafka.canal;
  EXPECT_FALSE(filtered.ddl || filtered.truncate);
}

TEST(CanalImportTest, EachTableGetsOneRuleWithItsColumnsAndOperations) {
  using enum TableRule::Operation;
  const Pipeline pipeline =
      Loaded(Import("canal.instance.filter.field=SHOP.Users:id/name\n"
                    "canal.instance.filter.black.field=shop.users:name, shop.orders:note,bad\n",
                    "canal.instance.filter.dml.delete = TRUE"));
  const auto rule = [&](const char* table) {
    return *FindRule(pipeline.tables.rules, {"shop", table});
  };
  EXPECT_THAT(rule("users").columns, ElementsAre("id", "name"));
  EXPECT_THAT(rule("users").drop_columns, ElementsAre());
  EXPECT_THAT(rule("orders").drop_columns, ElementsAre("note"));
  for (const char* table : {"users", "orders", "log_1"}) {
    EXPECT_THAT(rule(table).operations, ElementsAre(kInsert, kUpdate, kTruncate));
  }
}

TEST(CanalImportTest, KeepsCanalsDefaultsAndOlderNames) {
  const CanalSpec one = Loaded(Import("canal.mq.partitionHash=\ncanal.mq.partition=2")).kafka.canal;
  EXPECT_EQ(one.partition, 2);
  EXPECT_EQ(Loaded(Import("canal.mq.partitionsNum=")).kafka.canal.partitions_num, 1);
  const Imported old =
      Import("canal.mq.flatMessage=false\ncanal.mq.topic=${canal.destinations}-x",
             "canal.mq.servers=PLAINTEXT://old:9092\ncanal.mq.database.hash=false");
  const KafkaSpec kafka = Loaded(old).kafka;
  EXPECT_THAT(kafka.brokers, ElementsAre("old:9092"));
  EXPECT_EQ(kafka.topic, "shop-x");
  EXPECT_TRUE(kafka.canal.flat);
  EXPECT_FALSE(kafka.canal.database_hash);
  EXPECT_THAT(Join(old.notes, "\n"), HasSubstr("keepTopicDots"));
}

TEST(CanalImportTest, ListsWhatItCannotCarryOver) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(canal.instance.filter.regex=a\\.t\\d+)", "check the tables that a.t* matches"},
      {R"(canal.instance.filter.regex=a\\.(?!x).*)", "cannot be said with * alone"},
      {"canal.instance.filter.black.regex=a.b, a.c", "' a.c', which has a space"},
      {"canal.instance.filter.regex=a.订单", "ISO-8859-1"},
      {"canal.instance.filter.field=a.*:id", "Canal ignored it"},
      {"canal.mq.partitionHash=(?!x).*:id", "is not a regex that RE2 takes"},
      {"canal.mq.partitionHash=a.b:id ", "ends with a space"},
      {"canal.mq.topic=a b", "is not a legal name"},
      {"canal.mq.flatMessage=false", "has no effect in an instance's file"},
      {"canal.instance.master.position=4", "where its slot is made"},
      {"canal.mq.partitionhash=a.b", "canal.mq.partitionhash has no counterpart"}};
  for (const auto& [line, note] : cases) {
    const Imported imported = Import(line);
    EXPECT_THAT(imported.notes, testing::Contains(HasSubstr(note)));
    EXPECT_THAT(imported.manifest, HasSubstr(note));
  }
}

TEST(CanalImportTest, CopiesNoPassword) {
  const Imported imported = Import("secret-on-its-own-line\n", R"(
kafka.security.protocol = SASL_SSL
kafka.sasl.mechanism = SCRAM-SHA-512
kafka.sasl.jaas.config = ScramLoginModule required \
  username="alice" password="secret-of-kafka";
kafka.ssl.truststore.password = secret-of-store)");
  EXPECT_THAT(imported.manifest, Not(HasSubstr("secret-o")));
  const KafkaSpec kafka = Loaded(imported).kafka;
  EXPECT_TRUE(kafka.tls);
  EXPECT_EQ(kafka.sasl.value().mechanism, "SCRAM-SHA-512");
}

TEST(CanalImportTest, TakesOverKerberosAndOauth) {
  const auto sasl_of = [](const char* settings) {
    return Loaded(Import("", settings)).kafka.sasl.value();
  };
  EXPECT_EQ(sasl_of("\nkafka.kerberos.enable = true").kerberos.value().service_name, "kafka");
  EXPECT_EQ(sasl_of("\nkafka.security.protocol = SASL_SSL\nkafka.sasl.kerberos.service.name = mq")
                .kerberos.value()
                .service_name,
            "mq");
  EXPECT_EQ(sasl_of("\nkafka.security.protocol = SASL_SSL\nkafka.sasl.mechanism = OAUTHBEARER\n"
                    "kafka.sasl.oauthbearer.token.endpoint.url = https://login.example.com/token")
                .oauth.value()
                .token_url,
            "https://login.example.com/token");
}

TEST(CanalImportTest, RefusesWhatItCannotBeSureOf) {
  const std::pair<const char*, const char*> cases[] = {
      {"canal.mq.partitionsNum=3 # three", "instance.properties:16: canal.mq.partitionsNum must"},
      {"canal.instance.filter.dml.insert=maybe", "must be true or false"},
      {"canal.mq.partitionsNum='3'", "with no quotes"},
      {"canal.mq.topic=shop\u00A0", "canal.mq.topic holds the unexpected character U+00A0"},
      {"canal.instance.filter.regex=a.\xB6\xA9", "is not in UTF-8"},
      {"canal.mq.topic=${TOPIC}", "only Canal's environment"},
      {"canal.mq.topic=${canal.mq.topic}", "refers to itself"}};
  for (const auto& item : cases) {
    EXPECT_THAT(ErrorOf([&] { return Import(item.first); }), HasSubstr(item.second));
  }
  const auto error_of = [](const std::vector<CanalFile>& files) {
    return ErrorOf([&] { return ImportCanal(files, [] { return "UTC"; }); });
  };
  EXPECT_THAT(error_of({{"a", "canal.mq.topic=a"}, {"b", "kafka.compression.type=lz4"}}),
              HasSubstr("a and b differ in their brokers or their producer's settings"));
  EXPECT_THAT(error_of({{"a", "kind: Pod"}}), HasSubstr("none of Canal's settings"));
}

TEST(CanalImportTest, NotesQuotesAndAFullWidthSeparator) {
  EXPECT_THAT(Import("canal.mq.topic='shop'").manifest, HasSubstr("canal.mq.topic is in quotes"));
  EXPECT_THAT(
      Import("canal.mq.topic\uFF1Dshop").manifest,
      HasSubstr(":16 is not a setting of Canal's. It holds the unexpected character U+FF1D"));
}

RC_GTEST_PROP(CanalImportTest, NoValueBreaksOutOfItsField, ()) {
  const auto key = *rc::gen::element<std::string>(
      "mq.topic", "mq.dynamicTopic", "mq.partitionHash", "instance.filter.regex",
      "instance.filter.black.regex", "instance.filter.field", "destinations");
  const auto piece = rc::gen::element<std::string>("a", "a.b", ":", ",", "/", "'", "\"", "#", " ",
                                                   "\\n", "\\\\.", ".*", "{", "]", "\\u0001");
  const auto value =
      Join(*rc::gen::resize(10, rc::gen::container<std::vector<std::string>>(piece)), "");
  RC_ASSERT(Loaded(Import("canal." + key + "=" + value)).time_zone == "+08:00");
}

}  // namespace
}  // namespace vastcdc::import
