#include "worker/tail/record_reader.h"

#include "common/base/printable.h"
#include "common/spec/manifest.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_decoder.h"
#include "worker/format/debezium/decoder.h"
#include "worker/format/wal2json/decoder.h"

namespace vastcdc::tail {
namespace {

class RecordReaderTest : public testing::Test {
 protected:
  static MessageReaders Formats() {
    MessageReaders formats;
    formats.push_back(MakeCanalMessageReader());
    formats.push_back(debezium::MakeMessageReader());
    formats.push_back(wal2json::MakeMessageReader());
    return formats;
  }

  // Nothing if it is refused.
  std::optional<std::string> LinesOf(std::string_view value) {
    std::string lines;
    const auto take = [&](const Delivery& one, const KnownTable*) { lines += DeliveryAsText(one); };
    const BrowsedRecord browsed{.record = {.topic = "x", .key = R"({"id":2})", .value = value}};
    return reader_.Read(browsed, {&pipeline_}, take) ? std::optional(lines) : std::nullopt;
  }

  std::string OwnerOf(const std::string& topic) const {
    const std::optional<TopicUse> use = topics_.UseOf(topic);
    if (!use) return "";
    return use->subscription->subscription.name + (use->dead_letters ? " letters" : "") +
           (use->certain ? "" : "?");
  }

  // One update, in each format.
  const std::vector<std::string> updates_{
      R"({"data":[{"id":"2","v":"b"}],"database":"s","es":1000,"old":[{"v":"a"}],)"
      R"("pkNames":["id"],"table":"t","type":"UPDATE"})",
      R"({"before":{"id":"2","v":"a"},"after":{"id":"2","v":"b"},)"
      R"("source":{"ts_ms":1000,"db":"d","schema":"s","table":"t"},"op":"u"})",
      R"({"action":"U","timestamp":"1970-01-01 08:00:01+08","schema":"s","table":"t","columns":[)"
      R"({"name":"id","value":"2"},{"name":"v","value":"b"}],"identity":[{"name":"v","value":"a"}]})"};
  const Pipeline pipeline_ = ParseManifest(R"(
      {apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: p, namespace: k},
       spec: {source: {host: h, database: d, user: u}, tables: {include: [s.*]},
              kafka: {brokers: ["b:1"], stateTopic: state, schemaChangeTopic: ddl},
              subscriptions: [{name: a}, {name: b, kafka: {topic: "b-{table}"}},
                              {name: c, kafka: {topic: "{table}"}}]}})",
                                           "the test");
  const TopicMap topics_{pipeline_, {}, std::nullopt};
  RecordReader reader_{Formats(), topics_};
};

TEST_F(RecordReaderTest, ATopicMayChangeItsFormat) {
  for (const std::size_t format : {0, 1, 2, 1, 0, 2}) {
    EXPECT_EQ(LinesOf(updates_[format]),
              R"(1970-01-01T00:00:01.000Z default s.t UPDATE id="2" | v="a"->"b")"
              " | x partition 0 offset 0 sent 1970-01-01T00:00:00.000Z");
  }
}

TEST_F(RecordReaderTest, DdlIsShownAndATransactionsEdgeIsNot) {
  EXPECT_THAT(
      LinesOf(R"({"data":null,"database":"s","sql":"DROP\nTABLE t","table":"t","type":"ERASE"})"),
      testing::Optional(testing::HasSubstr(R"(s.t ERASE [time sent] | DROP\nTABLE t |)")));
  EXPECT_EQ(LinesOf(R"({"action":"B"})"), "");
}

TEST_F(RecordReaderTest, AMessageThatIsCutShortIsRefused) {
  for (const std::string_view message : updates_) {
    for (std::size_t size = 0; size < message.size(); ++size) {
      EXPECT_EQ(LinesOf(message.substr(0, size)), std::nullopt) << message.substr(0, size);
    }
  }
}

RC_GTEST_FIXTURE_PROP(RecordReaderTest, ADamagedMessageCannotSteerATerminal, (char byte)) {
  std::string message = *rc::gen::elementOf(updates_);
  message[*rc::gen::inRange<std::size_t>(0, message.size())] = byte;
  const std::string lines = LinesOf(message).value_or("");
  RC_ASSERT(IsUtf8(lines) && EscapeControls(lines) == lines);
}

TEST_F(RecordReaderTest, TheTemplatesTellWhoseATopicIs) {
  EXPECT_EQ(OwnerOf("k.p.s.t"), "default");
  EXPECT_EQ(OwnerOf("k.p.a.t"), "default");
  EXPECT_EQ(OwnerOf("k.p.a.s.t"), "a");
  EXPECT_EQ(OwnerOf("k.p.a.dead-letters"), "a letters");
  EXPECT_EQ(OwnerOf("b-t"), "b?");
  EXPECT_EQ(OwnerOf("__a_ebaca68f"), "c?");
  for (const char* topic : {"k.other.s.t", "k.p.gone.s.t", "state", "ddl", "__consumer_offsets"}) {
    EXPECT_EQ(OwnerOf(topic), "") << topic;
  }
}

}  // namespace
}  // namespace vastcdc::tail
