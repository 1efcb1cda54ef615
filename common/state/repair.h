#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

// What a resync is to put right. Where a topic has its whole history, the comparison alone shows
// what differs. Where it has not, this says which of the rows without a record to send.
namespace vastcdc {

// A transaction's id, such that all earlier transactions have been delivered. Zero if none is
// known.
using Horizon = std::uint64_t;

// The rows to which any of these applies.
struct RowScope {
  std::optional<Horizon> since;   // Written by that transaction or a later one, so all for zero.
  std::set<std::uint32_t> parts;  // In these partitions.
  std::set<std::string> columns;  // With a value in one of these.

  [[nodiscard]] static RowScope All() { return {.since = 0}; }
  [[nodiscard]] bool empty() const { return !since && parts.empty() && columns.empty(); }
  void Merge(const RowScope& other);
  friend bool operator==(const RowScope&, const RowScope&) = default;
};

// For the rows of a table that is gone from its topic, or that has another key now. They are all to
// be deleted, under the name and the key that they had.
struct FormerTable {
  // A position's text, which its deletes carry. The records of earlier batches are its own, and
  // those of that batch may be. The ordinal only tells one former table from another.
  std::string boundary;

  friend bool operator==(const FormerTable&, const FormerTable&) = default;
};

struct Repair {
  // Each may send at least as much as the one before.
  enum class Trigger { kDdl, kLoss, kRequest };

  Trigger trigger = Trigger::kDdl;
  RowScope added;    // Consumers may lack these rows,
  RowScope changed;  // or have them with other values.
  bool removed = false;
  bool topic_lost = false;  // Consumers can have rows that the topic lacks.
  std::optional<FormerTable> former;
  std::string cause;  // For people. It continues a sentence that starts with the table's name.

  // For rows that may have been written from `since` on without a word in the stream.
  [[nodiscard]] static Repair Of(Trigger trigger, Horizon since, std::string cause) {
    return {.trigger = trigger, .added = {since}, .removed = true, .cause = std::move(cause)};
  }
  [[nodiscard]] bool empty() const { return added.empty() && changed.empty() && !removed; }
  void AddCause(const std::string& other);
  void Merge(const Repair& other);
  friend bool operator==(const Repair&, const Repair&) = default;
};

}  // namespace vastcdc
