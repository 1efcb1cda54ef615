#include "worker/source/postgres/decoding/character_map.h"

#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

// A server that gives each character's code in brackets, and has none that starts with FF.
CharacterMap MapOfCodes(std::string_view encoding, std::vector<std::string>& questions) {
  return {encoding, [&questions](std::string_view text) -> std::optional<std::string> {
            questions.push_back(ToHex(text));
            std::vector<std::string> lines;
            for (const std::string_view line : Split(text, '\n')) {
              if (line.starts_with('\xFF')) return std::nullopt;
              lines.push_back("[" + ToHex(line) + "]");
            }
            return Join(lines, "\n");
          }};
}

TEST(CharacterMapTest, CharactersHaveTheLengthsOfTheirEncoding) {
  struct Case {
    const char* encoding;
    const char* hex;
    const char* want;
  };
  for (const auto& [encoding, hex, want] :
       std::vector<Case>{{"LATIN1", "41e9e85c", R"(A[e9][e8]\)"},
                         {"GBK", "9c5c5c8f41", R"([9c5c]\[8f41])"},
                         {"GB18030_2022", "8135f437a8bc30", "[8135f437][a8bc]0"},
                         {"EUC_JP", "8fb0a18eb1a4a2", "[8fb0a1][8eb1][a4a2]"},
                         {"EUC_TW", "8ea2a1a1c4a1", "[8ea2a1a1][c4a1]"}}) {
    std::vector<std::string> questions;
    EXPECT_EQ(MapOfCodes(encoding, questions).Convert(FromHex(hex).value()), want) << encoding;
  }
}

TEST(CharacterMapTest, AsksOnceForEachCharacterAndPassesOnARefusal) {
  std::vector<std::string> questions;
  CharacterMap map = MapOfCodes("GBK", questions);
  EXPECT_EQ(map.Convert("a\n"), "a\n");
  EXPECT_EQ(map.Convert("\xAA\xA1\n\xB0\xA1\xAA\xA1"), "[aaa1]\n[b0a1][aaa1]");
  EXPECT_EQ(map.Convert("\xB0\xA1\xFF\xA1"), std::nullopt);
  EXPECT_EQ(map.Convert("\xB0\xA1"), "[b0a1]");
  EXPECT_THAT(questions, testing::ElementsAre("aaa10ab0a1", "ffa1"));
}

}  // namespace
}  // namespace vastcdc::postgres
