#include <array>

#include "common/base/text.h"
#include "tests/unit/support/testing.h"
#include "worker/source/postgres/decoding/arena.h"
#include "worker/source/postgres/decoding/named_decoder.h"

namespace vastcdc::postgres {
namespace {

// Byte by byte, as the plugins do.
std::string Escaped(std::string_view bytes) {
  std::string json = "\"";
  for (const char c : bytes) {
    if (c == '"' || c == '\\') json += '\\';
    json +=
        static_cast<unsigned char>(c) < ' ' ? fmt::format("\\u{:04x}", int(c)) : std::string(1, c);
  }
  return json + '"';
}

// An insert into a table of one text column, both called `name`, from each plugin.
std::string Wal2jsonInsert(const std::string& name, const std::string& text) {
  return fmt::format(
      R"({{"action":"I","xid":7,"schema":"s","table":{0},"columns":[{{"name":{0},"typeoid":25,"value":{1}}}]}})",
      Escaped(name), Escaped(text));
}

std::string MppdbInsert(const std::string& name, const std::string& text) {
  return fmt::format(
      R"({{"table_name":{},"op_type":"INSERT","columns_name":[{}],"columns_type":["text"],"columns_val":[{}],)"
      R"("old_keys_name":[],"old_keys_type":[],"old_keys_val":[]}})",
      Escaped("s." + Quote(name, '"')), Escaped(Quote(name, '"')), Escaped(Quote(text, '\'')));
}

struct Form {
  std::unique_ptr<NamedDecoder> (*make)();
  std::string (*insert)(const std::string&, const std::string&);
};
constexpr std::array kForms{Form{[] { return MakeWal2jsonDecoder(true); }, Wal2jsonInsert},
                            Form{MakeMppdbDecoder, MppdbInsert}};

rc::Gen<std::string> AwkwardBytes() {
  return rc::gen::container<std::string>(rc::gen::oneOf(
      rc::gen::arbitrary<char>(), rc::gen::elementOf(std::string("'\"\\.,:`\x9c\xc3\xa9"))));
}

RC_GTEST_PROP(NamedDecoders, GiveBackAnyBytes, ()) {
  const std::string name = *AwkwardBytes();
  const std::string text = *AwkwardBytes();
  for (const Form& form : kForms) {
    const auto decoder = form.make();
    const std::string message = form.insert(name, text);
    const auto row = std::get<NamedRow>(decoder->Decode(message, Lsn()));
    RC_ASSERT(row.new_fields.size() == 1U);
    RC_ASSERT(std::string(row.table.table) == name);
    RC_ASSERT(std::string(row.new_fields[0].name) == name);
    RC_ASSERT(row.new_fields[0].value.state == Value::State::kText);
    RC_ASSERT(std::string(row.new_fields[0].value.text) == text);
  }
}

RC_GTEST_PROP(NamedDecoders, TakeOrRefuseADamagedMessageWithoutQuotingIt, ()) {
  for (const Form& form : kForms) {
    std::string message = form.insert(*AwkwardBytes(), "private");
    message[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, message.size()))] =
        *rc::gen::arbitrary<char>();
    const std::string error = ErrorOf([&] { (void)form.make()->Decode(message, Lsn()); });
    RC_ASSERT(error == "no error" || error.starts_with("BadMessage"));
    RC_ASSERT(!Contains(error, "private"));
  }
}

TEST(NamedDecoders, GoOnAfterAHugeRow) {
  for (const Form& form : kForms) {
    const auto decoder = form.make();
    for (const std::string& text : {std::string(kLargestKeptMessage + 1, 'x'), std::string("'")}) {
      const std::string message = form.insert("t", text);
      EXPECT_TRUE(std::get<NamedRow>(decoder->Decode(message, Lsn())).new_fields[0].value.text ==
                  text);
    }
  }
}

TEST(NamedDecoders, CommitTimesInAnyZone) {
  const WallTime noon = std::chrono::sys_days(std::chrono::year(2024) / 3 / 1) + 12h;
  EXPECT_EQ(ParseCommitTime("2024-03-01 12:00:00+00"), noon);
  EXPECT_EQ(ParseCommitTime("2024-03-01 20:00:00.12+08"), noon + 120ms);
  EXPECT_EQ(ParseCommitTime("2024-03-01 08:30:00.000001-03:30"), noon + 1us);
  for (const char* text : {"", "2024-03-01 12:00:00", "infinity", "99999-01-01 00:00:00+00"}) {
    EXPECT_EQ(ReasonOf([&] { (void)ParseCommitTime(text); }), "BadMessage") << text;
  }
}

TEST(NamedDecoders, ANullThatMayBeNanIsNotTakenForNull) {
  const auto value = [](bool nan_is_null, int type) {
    const auto decoder = MakeWal2jsonDecoder(nan_is_null);
    const std::string message = fmt::format(
        R"({{"action":"I","schema":"s","table":"t","columns":[{{"name":"n","typeoid":{},"value":null}}]}})",
        type);
    return std::get<NamedRow>(decoder->Decode(message, Lsn())).new_fields[0].value.state;
  };
  for (const int type : {700, 701, 1700}) {
    EXPECT_EQ(value(true, type), Value::State::kText);
    EXPECT_EQ(value(false, type), Value::State::kNull);
  }
  EXPECT_EQ(value(true, 23), Value::State::kNull);
}

}  // namespace
}  // namespace vastcdc::postgres
