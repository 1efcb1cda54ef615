#include "worker/source/mysql/decoding/checksum.h"

#include <zlib.h>

#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

TEST(MysqlChecksumTest, IsThatOfZlibAtEachLength) {
  for (std::string bytes; bytes.size() < 600; bytes += static_cast<char>(bytes.size() * 37)) {
    ASSERT_EQ(EventChecksum(bytes),
              crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  }
}

}  // namespace
}  // namespace vastcdc::mysql
