#include <limits>

#include "common/base/text.h"
#include "tests/unit/support/testing.h"
#include "worker/format/avro/binary.h"
#include "worker/format/avro/from_json.h"
#include "worker/format/avro/to_json.h"

namespace vastcdc::avro {
namespace {

std::string RecordOf(std::string_view type) {
  return fmt::format(R"({{"type":"record","name":"R","fields":[{{"name":"a","type":{}}}]}})", type);
}

TypePtr TypeFrom(std::string_view type) { return ParseSchema(RecordOf(type))->fields.front().type; }

std::string HexFromJson(std::string_view type, std::string_view json) {
  std::string out;
  if (AppendFromJson(out, *TypeFrom(type), json)) return ToHex(out);
  return out.empty() ? "refused" : "refused, with bytes left behind";
}

std::string JsonFromHex(std::string_view type, std::string_view hex) {
  std::string out;
  if (AppendAsJson(out, *TypeFrom(type), FromHex(hex).value())) return out;
  return out.empty() ? "refused" : "refused, with text left behind";
}

constexpr std::string_view kLongs = R"({"type":"array","items":"long"})";
constexpr std::string_view kEveryKind = R"({"type":"record","name":"All","fields":[
    {"name":"b","type":"boolean"}, {"name":"i","type":["null","int"]},
    {"name":"l","type":["long","null"]}, {"name":"s","type":["null","string"]},
    {"name":"a","type":{"type":"array","items":["null","bytes"]}},
    {"name":"f","type":["null","float"]}, {"name":"d","type":["null","double"]}]})";

TEST(AvroValuesTest, HaveTheBytesOfTheSpecification) {
  const std::vector<std::array<std::string, 3>> cases{
      {R"("long")", "-64", "7f"},
      {R"("long")", "64", "8001"},
      {R"("long")", "-9223372036854775808", "ffffffffffffffffff01"},
      {R"("int")", "2147483647", "feffffff0f"},
      {R"("boolean")", "true", "01"},
      {R"("float")", "1.5", "0000c03f"},
      {R"("float")", R"("NaN")", "0000c07f"},
      {R"("double")", R"("-Infinity")", "000000000000f0ff"},
      {R"("string")", R"("foo")", "06666f6f"},
      {R"("string")", R"("\"\n\u001f中")", "0c220a1fe4b8ad"},
      {R"("string")", '"' + std::string(64, 'D') + '"', "8001" + std::string(128, '4')},
      {R"("bytes")", R"("BOI=")", "0404e2"},
      {R"("bytes")", R"("")", "00"},
      {std::string(kLongs), "[3,27]", "04063600"},
      {std::string(kLongs), "[]", "00"},
      {R"(["null","string"])", "null", "00"},
      {R"(["null","string"])", R"("a")", "020261"},
      {R"(["string","null"])", "null", "02"}};
  for (const auto& [type, json, hex] : cases) {
    EXPECT_EQ(HexFromJson(type, json), hex) << json;
    EXPECT_EQ(JsonFromHex(type, hex), json);
  }
  EXPECT_EQ(JsonFromHex(kLongs,
                        "0102060236"
                        "00"),
            "[3,27]")
      << "two blocks, one with its size";
}

TEST(AvroValuesTest, JsonOfAnotherTypeIsRefused) {
  for (const auto& [type, json] :
       std::vector<std::pair<std::string_view, std::string_view>>{{R"("int")", "2147483648"},
                                                                  {R"("long")", "1.5"},
                                                                  {R"("long")", "null"},
                                                                  {R"("long")", ""},
                                                                  {R"("float")", "1e39"},
                                                                  {R"("string")", "1"},
                                                                  {R"("string")", R"("a\)"},
                                                                  {R"("string")", R"("a\")"},
                                                                  {R"("bytes")", R"("a")"},
                                                                  {R"("bytes")", R"("a b!")"},
                                                                  {kLongs, "[1,null]"},
                                                                  {kLongs, "[[1]]"},
                                                                  {kLongs, "[1"},
                                                                  {kEveryKind, R"({"b":true})"}}) {
    EXPECT_EQ(HexFromJson(type, json), "refused") << json;
  }
}

TEST(AvroValuesTest, DamagedBytesAreRefused) {
  for (const auto& [type, hex] : std::vector<std::pair<std::string_view, std::string_view>>{
           {R"("long")", "80"},
           {R"("long")", "0000"},
           {R"("long")", "ffffffffffffffffff02"},
           {R"("int")", "8080808010"},
           {R"("boolean")", "02"},
           {R"("double")", "00000000"},
           {R"("bytes")", "01"},
           {R"("bytes")", "0400"},
           {R"("string")", "02ff"},
           {R"(["null","int"])", "0400"},
           {kLongs, "0206"},
           {kLongs, "feffffffffffffffff0100"},
           {kLongs, "ffffffffffffffffff0100"}}) {
    EXPECT_EQ(JsonFromHex(type, hex), "refused") << hex;
  }
}

TEST(AvroValuesTest, SchemasThatCouldBeReadWithoutEndAreRefused) {
  for (const char* type :
       {R"("R")", R"(["null","R"])", R"("null")", R"({"type":"array","items":"null"})",
        R"({"type":"array","items":{"type":"record","name":"E","fields":[]}})", R"(["int","long"])",
        R"({"type":"map","values":"int"})", R"({"type":"array"})", "7", "{"}) {
    EXPECT_EQ(ParseSchema(RecordOf(type)), nullptr) << type;
  }
  std::string deep = R"("int")";
  for (int i = 0; i < 20; ++i) deep = fmt::format(R"({{"type":"array","items":{}}})", deep);
  EXPECT_EQ(ParseSchema(RecordOf(deep)), nullptr);
  EXPECT_EQ(ParseSchema(RecordOf(std::string(100'000, '[') + std::string(100'000, ']'))), nullptr);
}

RC_GTEST_PROP(AvroValuesTest, ALongReadsBack, (std::int64_t number)) {
  std::string bytes;
  AppendLong(bytes, number);
  std::string_view rest = bytes;
  RC_ASSERT(TakeLong(rest).value() == number && rest.empty());
}

RC_GTEST_PROP(AvroValuesTest, WhatIsReadOfDamagedBytesCanBeWrittenAgain, ()) {
  static const TypePtr type = ParseSchema(kEveryKind);
  std::string bytes;
  RC_ASSERT(AppendFromJson(
      bytes, *type, R"({"b":true,"i":300,"l":-5,"s":"a\n","a":[null,"AQI="],"f":1.5,"d":0.1})"));
  for (int edits = *rc::gen::inRange(1, 3); edits > 0; --edits) {
    bytes[*rc::gen::inRange<std::size_t>(0, bytes.size())] = *rc::gen::arbitrary<char>();
  }
  std::string json;
  RC_ASSERT(!AppendAsJson(json, *type, bytes.substr(0, *rc::gen::inRange(0, 8))));
  if (!AppendAsJson(json, *type, bytes)) return;
  std::string again;
  std::string json_again;
  RC_ASSERT(AppendFromJson(again, *type, json) && AppendAsJson(json_again, *type, again));
  RC_ASSERT(json_again == json);
}

}  // namespace
}  // namespace vastcdc::avro
