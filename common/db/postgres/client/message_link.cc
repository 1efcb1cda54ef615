#include "common/db/postgres/client/message_link.h"

#include <utility>

#include "common/base/bytes.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

// From an ErrorResponse or a NoticeResponse.
ServerReport ReadReport(std::string_view body) {
  ServerReport report;
  ByteReader reader(body, "a report of the server");
  while (const char field = reader.ReadChar()) {
    const std::string_view text = reader.TakeString();
    if (field == PG_DIAG_SQLSTATE) report.sqlstate = text;
    if (field == PG_DIAG_MESSAGE_PRIMARY) report.message = text;
    if (field == PG_DIAG_SOURCE_FUNCTION) report.routine = text;
    if (field == PG_DIAG_SEVERITY_NONLOCALIZED) report.severity = text;
    if (field == PG_DIAG_SEVERITY && report.severity.empty()) report.severity = text;
  }
  return report;
}

}  // namespace

void MessageLink::Send(char type, std::string_view body) {
  output_ += type;
  AppendInteger(output_, static_cast<std::uint32_t>(sizeof(std::uint32_t) + body.size()));
  output_ += body;
  Flush();
}

bool MessageLink::Receive(Instant deadline, const Waker& waker) {
  while (!link_.broken()) {
    const short ready = link_.Wait(output_.empty() ? POLLIN : POLLIN | POLLOUT, deadline, waker);
    if (ready == 0) return false;
    if ((ready & POLLOUT) != 0) Flush();
    if ((ready & POLLIN) == 0) continue;
    input_.Filled(link_.ReadBytes(input_.Room()));
    if (!link_.broken()) return true;
  }
  // The messages and the error that came before the break are for Next, which gets one chance.
  if (std::exchange(break_announced_, true)) ThrowEnd();
  return true;
}

std::optional<MessageBuffer::Message> MessageLink::Next() {
  while (const auto message = input_.Next()) {
    if (message->type == 'N') {
      const ServerReport notice = ReadReport(message->body);
      // From 18 on, PostgreSQL only warns of a missing publication, and leaves its changes out.
      if (notice.routine == "LoadPublications" && !failure_) {
        failure_ = Error(kPublicationMissing, "{}", SafeMessage(notice.sqlstate, notice.message));
        return message;
      }
      link_.Note(notice);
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

void MessageLink::ThrowEnd() {
  if (!failure_) failure_ = link_.Failure();
  throw Error(*failure_);
}

void MessageLink::Flush() {
  std::string_view rest = output_;
  while (!rest.empty()) {
    const std::size_t count = link_.WriteBytes(rest);
    if (count == 0) break;
    rest.remove_prefix(count);
  }
  output_.erase(0, output_.size() - rest.size());
}

}  // namespace vastcdc::db
