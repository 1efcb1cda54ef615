#include "common/db/postgres/client/message_buffer.h"

#include "common/base/bytes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

void FillBuffer(MessageBuffer& buffer, std::string_view& bytes, std::size_t most) {
  const std::span<char> room = buffer.Room();
  const std::size_t count = bytes.copy(room.data(), std::min(most, room.size()));
  buffer.Filled(count);
  bytes.remove_prefix(count);
}

RC_GTEST_PROP(MessageBufferTest, GivesTheSameMessagesHoweverTheBytesArrive,
              (const std::vector<std::string>& bodies)) {
  std::string wire;
  for (const std::string& body : bodies) {
    AppendInteger(wire += 'd', static_cast<std::uint32_t>(body.size() + 4));
    wire += body;
  }
  MessageBuffer buffer(*rc::gen::inRange<std::size_t>(5, 60));
  std::vector<std::string> read;
  for (std::string_view rest = wire; !rest.empty();) {
    FillBuffer(buffer, rest, *rc::gen::inRange<std::size_t>(1, 40));
    while (const auto message = buffer.Next()) {
      RC_ASSERT(message->type == 'd');
      read.push_back(read.size() % 2 == 0 ? buffer.Release(message->body)
                                          : std::string(message->body));
    }
  }
  RC_ASSERT(read == bodies);
}

TEST(MessageBufferTest, RefusesALengthThatCannotBe) {
  for (std::string_view head : {std::string_view("d\0\0\0\3", 5), {"d\x80\0\0\0", 5}}) {
    MessageBuffer buffer(16);
    FillBuffer(buffer, head, 5);
    EXPECT_EQ(ReasonOf([&] { (void)buffer.Next(); }), "BadMessage");
  }
}

}  // namespace
}  // namespace vastcdc::db
