#include "common/db/postgres/client/row_reader.h"

#include <string>
#include <utility>

#include "common/base/bytes.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kRowBufferBytes = 256 << 10;
constexpr std::uint32_t kNullLength = 0xFFFF'FFFF;

}  // namespace

RowReader::RowReader(LibpqLink& link) : link_(link, kRowBufferBytes) {}

void RowReader::Query(std::string_view sql) {
  busy_ = true;
  link_.Send('Q', std::string(sql) + '\0');
}

void RowReader::Execute(std::string_view cursor, std::uint32_t count) {
  busy_ = true;
  std::string body = std::string(cursor) + '\0';
  AppendInteger(body, count);
  link_.Send('E', body);
  link_.Send('S', {});
}

bool RowReader::Take(const RowHandler& handler) {
  while (const auto message = link_.Next()) {
    if (message->type == 'D') {
      ReadRow(message->body);
      handler(values_);
    } else if (message->type == 'Z') {
      busy_ = false;
      if (link_.failure()) throw *std::exchange(link_.failure(), std::nullopt);
      return true;
    }
  }
  if (link_.broken()) link_.ThrowEnd();
  return false;
}

void RowReader::ReadRow(std::string_view body) {
  ByteReader reader(body, "a row of the server");
  values_.resize(reader.Read<std::uint16_t>());
  for (std::optional<std::string_view>& value : values_) {
    const auto length = reader.Read<std::uint32_t>();
    // In place: a copy of a value that has just been written in parts stalls the processor.
    if (length == kNullLength) {
      value.reset();
    } else {
      value.emplace(reader.Take(length));
    }
  }
  reader.ExpectEnd();
}

}  // namespace vastcdc::db
