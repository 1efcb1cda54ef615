#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vastcdc::mysql {

struct Gtid {
  std::string source;  // MySQL's UUID, with any tag after a colon. Empty for MariaDB.
  std::uint64_t number = 0;
  std::uint32_t domain = 0;  // This and the next: MariaDB's.
  std::uint32_t server_id = 0;

  void AppendTo(std::string& out) const;
  [[nodiscard]] std::string ToString() const;
};

// MySQL's set of transactions, or MariaDB's last transaction of each domain.
class GtidSet {
 public:
  // Either server's text. Nothing if it is neither.
  [[nodiscard]] static std::optional<GtidSet> Parse(std::string_view text);
  // MySQL's binary form. Throws BadMessage.
  [[nodiscard]] static GtidSet Decode(std::string_view bytes);

  void Add(const Gtid& gtid);
  // Of two transactions in one domain, it keeps the one with the higher number.
  void Merge(const GtidSet& other);
  [[nodiscard]] bool Contains(const GtidSet& other) const;
  [[nodiscard]] bool empty() const { return ranges_.empty() && domains_.empty(); }
  [[nodiscard]] bool is_mariadb() const { return !domains_.empty(); }

  // Without white space.
  void AppendTo(std::string& out) const;
  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] std::string Encode() const;

 private:
  // From the first number to the one past the last. No two touch.
  using Ranges = std::map<std::uint64_t, std::uint64_t>;

  static void AddRange(Ranges& ranges, std::uint64_t first, std::uint64_t end);
  bool ParseMysql(std::string_view text);
  bool ParseMariadb(std::string_view text);

  std::map<std::string, Ranges> ranges_;
  std::map<std::uint32_t, Gtid> domains_;
};

// The text of 16 bytes.
[[nodiscard]] std::string UuidText(std::string_view bytes);

}  // namespace vastcdc::mysql
