#include "common/db/postgres/client/copy_stream.h"

#include "common/db/causes.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kStreamBufferBytes = 512 << 10;

}  // namespace

CopyStream::CopyStream(LibpqLink& link, std::string_view command)
    : link_(link, kStreamBufferBytes) {
  link_.Send('Q', std::string(command) + '\0');
}

bool CopyStream::HasStarted() {
  while (const auto message = link_.Next()) {
    if (message->type == 'W') return true;
    if (message->type != 'Z') continue;
    throw link_.failure().value_or(Error(kBadMessage, "the server did not start a stream"));
  }
  if (link_.broken()) link_.ThrowEnd();
  return false;
}

std::optional<std::string_view> CopyStream::NextFrame() {
  std::optional<Error>& failure = link_.failure();
  while (!failure) {
    const auto message = link_.Next();
    if (!message) break;
    if (message->type == 'd' && !message->body.empty()) return frame_ = message->body;
    if (message->type == 'd' || failure) continue;
    failure = {kDatabaseUnreachable, "the server ended the stream, as it does when it shuts down"};
  }
  if (failure || link_.broken()) link_.ThrowEnd();
  return std::nullopt;
}

void CopyStream::SendFrame(std::string_view frame) {
  if (link_.failure()) link_.ThrowEnd();
  if (!link_.broken()) link_.Send('d', frame);
}

}  // namespace vastcdc::db
