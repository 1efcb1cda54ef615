#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/db/postgres/client/connection.h"
#include "common/db/postgres/client/message_link.h"

namespace vastcdc::db {

// Hands out the rows of an answer from where they lie in the receive buffer.
class RowReader {
 public:
  // The link must outlive it.
  explicit RowReader(LibpqLink& link);

  void Query(std::string_view sql);
  // Asks for the next rows of a cursor.
  void Execute(std::string_view cursor, std::uint32_t count);

  // Takes what has arrived. True at the end of the answer. Only then does it throw the server's
  // error, so that the connection stays usable.
  [[nodiscard]] bool Take(const RowHandler& handler);
  bool Receive(Instant deadline, const Waker& waker) { return link_.Receive(deadline, waker); }

  // Whether an answer has not been read to its end.
  [[nodiscard]] bool busy() const { return busy_; }

 private:
  void ReadRow(std::string_view body);

  MessageLink link_;
  std::vector<std::optional<std::string_view>> values_;
  bool busy_ = false;
};

}  // namespace vastcdc::db
