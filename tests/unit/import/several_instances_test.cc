#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "common/spec/subscriptions.h"
#include "tests/unit/support/testing.h"
#include "worker/import/canal_import.h"

namespace vastcdc::import {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// It has a topic of its own, unless `more` says otherwise.
CanalFile InstanceFile(const std::string& name, const std::string& more = "") {
  return {"conf/" + name + "/instance.properties",
          fmt::format("canal.instance.master.address=db\ncanal.instance.dbUsername=canal\n"
                      "canal.mq.topic=t{}\n{}",
                      ShortDigest(name), more)};
}

CanalFile CursorFile(const std::string& folder, const std::string& place) {
  return {folder + "/meta.dat", R"({"postion": {)" + place + "}}"};
}

Imported ImportAll(std::vector<CanalFile> files) {
  files.push_back({"conf/canal.properties", "kafka.bootstrap.servers=kafka:9092"});
  return ImportCanal(files, [] { return "UTC"; }, Engine::kMysql);
}

Pipeline PipelineOfAll(const std::vector<CanalFile>& files) {
  return ParseManifest(ImportAll(files).manifest, "file");
}

TEST(SeveralInstancesTest, EachSubscriptionGetsALegalNameOfItsOwn) {
  std::vector<CanalFile> files;
  for (const char* name : {"Shop_1", "a_b", "a-b", "default", "订单", "用户"}) {
    files.push_back(InstanceFile(name));
  }
  const Pipeline pipeline = PipelineOfAll(files);
  std::vector<std::string> names;
  for (const Pipeline* one : SubscriptionsOf(pipeline)) names.push_back(one->subscription.name);
  EXPECT_THAT(names, ElementsAre("shop-1", StartsWith("a-b-"), "a-b", StartsWith("default-"),
                                 StartsWith("canal-"), StartsWith("canal-")));
  std::ranges::reverse(files);
  EXPECT_EQ(PipelineOfAll(files).name, pipeline.name);
  files.pop_back();
  EXPECT_NE(PipelineOfAll(files).name, pipeline.name);
}

TEST(SeveralInstancesTest, TheTopLevelExcludesOnlyWhatNoInstanceSent) {
  const auto filters = [](const char* white, const char* black) {
    return fmt::format("canal.instance.filter.regex={}\ncanal.instance.filter.black.regex={}",
                       white, black);
  };
  const Pipeline pipeline =
      PipelineOfAll({InstanceFile("a", filters(R"(s\\..*)", R"(s\\.tmp_.*,s\\.log_.*,s\\.old)")),
                     InstanceFile("b", filters(R"(s\\.log_1,s\\.o.*)", R"(.*\\.old)"))});
  const TableSelection& top = pipeline.tables.selection;
  EXPECT_FALSE(top.Selects({"s", "tmp_1"}) || top.Selects({"s", "old"}));
  EXPECT_FALSE(Selects(pipeline.subscriptions[0], {"s", "log_1"}));
  EXPECT_TRUE(Selects(pipeline.subscriptions[1], {"s", "log_1"}));
}

TEST(SeveralInstancesTest, BeginsAtTheEarliestCursorAndSaysWhoGetsRepeats) {
  const std::string gtid = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-77";
  const std::string early = R"("journalName": "b.9", "position": 800, "gtid": ")" + gtid + '"';
  const Imported imported =
      ImportAll({InstanceFile("a"), InstanceFile("b", "canal.instance.gtidon=true"),
                 InstanceFile("c", "canal.instance.dbUsername=other"), CursorFile("data/b", early),
                 CursorFile("conf/c", early),
                 CursorFile("conf/a", R"("journalName": "b.10", "position": 5)")});
  EXPECT_EQ(ParseManifest(imported.manifest, "file").source.start_at.gtid, gtid);
  EXPECT_THAT(imported.notes,
              ElementsAre(AllOf(StartsWith("conf/a/"), HasSubstr("is at b.10:5"),
                                HasSubstr("b.9:800 of data/b/meta.dat"), HasSubstr("again")),
                          AllOf(StartsWith("conf/c/"), HasSubstr("canal now needs the rights"))));
}

TEST(SeveralInstancesTest, AnUnusedFallbackTopicMayBeTheSame) {
  const auto by_table = [](const std::string& name) {
    return InstanceFile(name,
                        "canal.mq.topic=example\ncanal.mq.dynamicTopic=.*\\\\..*\n"
                        "canal.instance.filter.regex=" +
                            name + "\\\\..*");
  };
  EXPECT_EQ(PipelineOfAll({by_table("a"), by_table("b")}).subscriptions.size(), 2U);
}

TEST(SeveralInstancesTest, RefusesWhatOneStreamCannotServe) {
  const std::string place = R"("journalName": "b.1", "position": 4)";
  const std::string by_table = "canal.mq.dynamicTopic=.*\\\\..*\n";
  const CanalFile a = InstanceFile("a");
  const CanalFile b = InstanceFile("b");
  const std::pair<std::vector<CanalFile>, const char*> cases[] = {
      {{a, InstanceFile("b", "canal.instance.master.address=db:3307")},
       "conf/a/instance.properties reads db:3306 and conf/b/instance.properties reads db:3307"},
      {{InstanceFile("a", "canal.mq.topic=x"), InstanceFile("b", "canal.mq.topic=x")},
       "both write to a topic such as x,"},
      {{InstanceFile("a", by_table),
        InstanceFile("b", by_table + "canal.instance.filter.regex=s.t")},
       "such as s_t,"},
      {{a, a}, "are the same instance"},
      {{a, b, CursorFile("conf/a", place)}, "conf/b/instance.properties has no cursor"},
      {{a, b, CursorFile("saved", place)}, "whose cursor saved/meta.dat is"},
      {{a, b, CursorFile("conf/a", place), CursorFile("conf/b", R"("journalName": "other.1")")},
       "nothing tells which is earlier"}};
  for (const auto& item : cases) {
    EXPECT_THAT(ErrorOf([&] { return ImportAll(item.first); }), HasSubstr(item.second));
  }
}

}  // namespace
}  // namespace vastcdc::import
