#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vastcdc::db {

// A transaction that has written and is not over for the stream. What is empty or unset is hidden
// from our account, or not known to the server. It has no query text, since that can hold values.
struct LongTransaction {
  enum class State { kOpen, kPrepared, kDecoding };  // The last has ended, or is a subtransaction.

  State state = State::kOpen;
  std::string id;
  std::string session;
  std::string user;
  std::string database;
  std::string prepared_as;
  std::optional<std::uint64_t> age_seconds;
  std::optional<std::uint64_t> rows;
  std::optional<std::uint64_t> decoded_bytes;  // What the server has put aside on its disk.
};

// What can hold up the stream, or make the server keep its log.
struct Activity {
  static constexpr std::size_t kMostTransactions = 5;  // Of each state.

  std::vector<LongTransaction> transactions;  // Each has lasted for a second at least.
  bool is_spilling = false;  // The server is decoding one that does not fit its memory.
  std::string grant;         // The statement that would show what is hidden, if anything is.
};

}  // namespace vastcdc::db
