#include "common/db/postgres/client/copy_stream.h"

#include <utility>

#include "common/base/bytes.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kStreamBufferBytes = 512 << 10;

// From an ErrorResponse or a NoticeResponse.
ServerReport ReadReport(std::string_view body) {
  ServerReport report;
  ByteReader reader(body, "a report of the server");
  while (const char field = reader.ReadChar()) {
    const std::string_view text = reader.TakeString();
    if (field == PG_DIAG_SQLSTATE) report.sqlstate = text;
    if (field == PG_DIAG_MESSAGE_PRIMARY) report.message = text;
    if (field == PG_DIAG_SEVERITY_NONLOCALIZED) report.severity = text;
    if (field == PG_DIAG_SEVERITY && report.severity.empty()) report.severity = text;
  }
  return report;
}

}  // namespace

CopyStream::CopyStream(LibpqLink& link, std::string_view command)
    : link_(link), input_(kStreamBufferBytes) {
  Send('Q', std::string(command) + '\0');
}

bool CopyStream::HasStarted() {
  while (const auto message = NextMessage()) {
    if (message->type == 'W') return true;
    if (message->type != 'Z') continue;
    throw failure_.value_or(Error(kBadMessage, "the server did not start a stream"));
  }
  if (link_.broken()) ThrowEnd();
  return false;
}

bool CopyStream::Receive(Instant deadline, const Waker& waker) {
  while (!link_.broken()) {
    const short ready = link_.Wait(output_.empty() ? POLLIN : POLLIN | POLLOUT, deadline, waker);
    if (ready == 0) return false;
    if ((ready & POLLOUT) != 0) Flush();
    if ((ready & POLLIN) == 0) continue;
    Read();
    if (!link_.broken()) return true;
  }
  // The frames and the error that came before the break are for NextFrame, which gets one chance.
  if (std::exchange(break_announced_, true)) ThrowEnd();
  return true;
}

std::optional<std::string_view> CopyStream::NextFrame() {
  while (!failure_) {
    const auto message = NextMessage();
    if (!message) break;
    if (message->type == 'd' && !message->body.empty()) return frame_ = message->body;
    if (message->type == 'd' || failure_) continue;
    failure_ = {kDatabaseUnreachable, "the server ended the stream, as it does when it shuts down"};
  }
  if (failure_ || link_.broken()) ThrowEnd();
  return std::nullopt;
}

void CopyStream::SendFrame(std::string_view frame) {
  if (failure_) ThrowEnd();
  if (!link_.broken()) Send('d', frame);
}

std::optional<MessageBuffer::Message> CopyStream::NextMessage() {
  while (const auto message = input_.Next()) {
    if (message->type == 'N') {
      link_.Note(ReadReport(message->body));
      continue;
    }
    if (message->type == 'E' && !failure_) {
      const ServerReport report = ReadReport(message->body);
      failure_ = ServerError(report.sqlstate, report.message);
    }
    if (message->type != 'S') return message;  // A setting's new value.
  }
  return std::nullopt;
}

void CopyStream::Send(char type, std::string_view body) {
  output_ += type;
  AppendInteger(output_, static_cast<std::uint32_t>(sizeof(std::uint32_t) + body.size()));
  output_ += body;
  Flush();
}

void CopyStream::Flush() {
  std::string_view rest = output_;
  while (!rest.empty()) {
    const std::size_t count = link_.WriteBytes(rest);
    if (count == 0) break;
    rest.remove_prefix(count);
  }
  output_.erase(0, output_.size() - rest.size());
}

void CopyStream::Read() { input_.Filled(link_.ReadBytes(input_.Room())); }

void CopyStream::ThrowEnd() {
  if (!failure_) failure_ = link_.Failure();
  throw Error(*failure_);
}

}  // namespace vastcdc::db
