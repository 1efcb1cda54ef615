#include "worker/source/mysql/decoding/row_builder.h"

#include <arpa/inet.h>

#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "worker/source/mysql/decoding/gtid_set.h"

namespace vastcdc::mysql {
namespace {

void AppendShortest(std::string& out, std::floating_point auto number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

ColumnPlan::ColumnPlan(const ColumnSpec& column, Charsets& charsets)
    : spec(&column), facts(column.facts()) {
  if (facts.family == Family::kText) converter = &charsets.From(column.charset);
  if (facts.family == Family::kBit || column.type == "binary") size = column.size(0, 1);
  if (facts.family == Family::kUuid || facts.family == Family::kAddress) size = facts.bytes;
}

void RowBuilder::Begin() {
  if (text_.capacity() > kMostKeptBytes) std::string().swap(text_);
  text_.clear();
  ends_.clear();
  error_ = RowError::kNone;
}

void RowBuilder::AppendStored(const ColumnPlan& column, std::string_view bytes) {
  if (column.converter != nullptr) {
    const std::optional<std::string_view> converted = column.converter->Convert(bytes);
    if (!converted) Fail(RowError::kEncoding);
    text_ += converted.value_or(bytes);
    return;
  }
  const std::size_t start = text_.size();
  text_ += bytes;
  // The binlog leaves out the zeros at the end.
  if (bytes.size() < column.size) text_.resize(start + column.size);
  if (column.facts.family == Family::kUuid) {
    text_.replace(start, std::string::npos, UuidText(text_.substr(start)));
  } else if (column.facts.family == Family::kAddress) {
    std::array<char, INET6_ADDRSTRLEN> address{};
    inet_ntop(column.size == 4 ? AF_INET : AF_INET6, &text_[start], address.data(), address.size());
    text_.replace(start, std::string::npos, address.data());
  }
}

void RowBuilder::AppendNumbered(const ColumnPlan& column, std::uint64_t number) {
  const std::vector<std::string>& labels = column.spec->arguments;
  if (column.facts.family == Family::kBit) {
    for (std::size_t bit = std::min<std::size_t>(column.size, 64); bit-- > 0;) {
      text_ += (number >> bit & 1U) != 0 ? '1' : '0';
    }
  } else if (column.facts.family == Family::kEnum) {
    if (number > labels.size()) return Fail(RowError::kValue);
    if (number > 0) text_ += labels[number - 1];
  } else {
    if (std::cmp_greater(std::bit_width(number), labels.size())) return Fail(RowError::kValue);
    for (std::uint64_t rest = number; rest != 0; rest &= rest - 1) {
      text_.append(rest == number ? "" : ",").append(labels[std::countr_zero(rest)]);
    }
  }
}

void RowBuilder::AppendFloat(float number) { AppendShortest(text_, number); }

void RowBuilder::AppendDouble(double number) { AppendShortest(text_, number); }

void RowBuilder::Fail(RowError error) {
  if (error_ != RowError::kNone) return;
  error_ = error;
  error_column_ = ends_.size();
}

RowView RowBuilder::Finish(Change& change) {
  values_.clear();
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    if (end == kNull) {
      values_.emplace_back();
    } else {
      values_.push_back({Value::State::kText, {text_.data() + start, end - start}});
      start = end;
    }
  }
  if (change.row_error == RowError::kNone && error_ != RowError::kNone) {
    change.row_error = error_;
    change.error_column = static_cast<std::uint16_t>(error_column_);
  }
  return values_;
}

}  // namespace vastcdc::mysql
