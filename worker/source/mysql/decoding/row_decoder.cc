#include "worker/source/mysql/decoding/row_decoder.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/cells.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kMostColumns = 8192;  // Twice the servers' limit.

bool IsSetBit(std::string_view bitmap, std::size_t i) {
  return (static_cast<std::uint8_t>(bitmap[i / 8]) >> i % 8 & 1U) != 0;
}

// False for a type that is not known, after which the other details cannot be found.
bool ReadDetail(ByteReader& in, TableMap::Column& column) {
  using namespace code;
  // clang-format off
  switch (column.type) {
    case kTiny: case kShort: case kInt24: case kLong: case kLongLong: case kYear: case kDate:
    case kOldTime: case kOldDatetime: case kOldTimestamp:
      return true;
    case kFloat: case kDouble: case kTime: case kDatetime: case kTimestamp: case kBlob:
    case kGeometry: case kJson: case kVector:
      column.detail = in.Read<std::uint8_t>();
      return true;
    case kVarchar: case kBit: case kDecimal:
      column.detail = in.Read<std::uint16_t, std::endian::little>();
      return true;
    case kString:
      break;
    default:
      return false;
  }
  // clang-format on
  // Two bits of the real type are inverted to make room for a length above 255.
  const unsigned type = in.Read<std::uint8_t>();
  column.type = static_cast<std::uint8_t>(type | 0x30U);
  column.detail = static_cast<std::uint16_t>(in.Read<std::uint8_t>() | (~type & 0x30U) << 4U);
  return column.type == kString || column.type == kEnum || column.type == kSet;
}

void ReadColumnNames(ByteReader& in, TableMap& map) {
  constexpr std::uint64_t kNames = 4;
  while (in.remaining() > 0) {
    const std::uint64_t kind = ReadLittle(in, 1);
    ByteReader field(in.Take(ReadPacked(in)), "a table map's metadata");
    for (std::size_t i = 0; kind == kNames && i < map.columns.size() && field.remaining() > 0;
         ++i) {
      map.columns[i].name = field.Take(ReadPacked(field));
    }
  }
}

bool Fits(const TableMap::Column& logged, const ColumnSpec& column) {
  if (!logged.name.empty() && logged.name != column.name) return false;
  const TypeFacts& facts = column.facts();
  const bool is_whole = column.size(0, 0) == 0;
  // clang-format off
  switch (logged.type) {
    case code::kOldTime: return facts.family == Family::kTime && is_whole;
    case code::kOldDatetime: return facts.family == Family::kDatetime && is_whole;
    case code::kOldTimestamp: return facts.family == Family::kTimestamp && is_whole;
    case code::kTime: case code::kDatetime: case code::kTimestamp:
      return logged.type == facts.logged_as && logged.detail == column.size(0, 0);
    case code::kDecimal:
      return facts.family == Family::kDecimal &&
             logged.detail == column.size(0, 10) + 256 * column.size(1, 0);
    // MariaDB's vectors.
    case code::kVarchar: return facts.logged_as == code::kVarchar || column.type == "vector";
    default: return logged.type == facts.logged_as;
  }
  // clang-format on
}

// MariaDB adds a hash for each long unique key, and Alibaba's RDS an id to a table without a key.
std::size_t MostHiddenColumns(const TableSpec& spec) {
  return std::ranges::count(spec.indexes, true, &IndexSpec::unique) + (spec.key.empty() ? 1 : 0);
}

std::uint64_t ReadUpToEight(ByteReader& in, std::size_t size) {
  Require(size >= 1 && size <= 8, "a column of a bad size");
  return ReadLittle(in, size);
}

void ReadCell(ByteReader& in, const TableMap::Column& logged, const ColumnPlan& plan,
              JsonStyle json_style, RowBuilder& row) {
  std::string& text = row.text();
  const unsigned low = logged.detail & 0xFFU;
  const unsigned high = logged.detail >> 8U;
  switch (plan.facts.family) {
    case Family::kInteger:
      return plan.spec->is_unsigned ? AppendNumber(text, ReadLittle(in, plan.facts.bytes))
                                    : AppendNumber(text, ReadSigned(in, plan.facts.bytes));
    case Family::kDecimal:
      return AppendPackedDecimal(text, in, low, high);
    case Family::kFloat:
      return row.AppendFloat(std::bit_cast<float>(in.Read<std::uint32_t, std::endian::little>()));
    case Family::kDouble:
      return row.AppendDouble(std::bit_cast<double>(ReadLittle(in, 8)));
    case Family::kBit:
      return row.AppendNumbered(plan, ReadBig(in, high + (low > 0 ? 1 : 0)));
    case Family::kYear: {
      const std::uint64_t year = ReadLittle(in, 1);
      return AppendNumber(text, year == 0 ? 0 : 1900 + year);
    }
    case Family::kDate:
    case Family::kTime:
    case Family::kDatetime:
    case Family::kTimestamp:
      return AppendTemporal(text, in, logged.type, logged.detail);
    case Family::kEnum:
    case Family::kSet:
      return row.AppendNumbered(plan, ReadUpToEight(in, logged.detail));
    case Family::kJson: {
      const std::size_t start = text.size();
      AppendBinaryJson(text, in.Take(ReadUpToEight(in, logged.detail)), json_style);
      if (!IsUtf8(std::string_view(text).substr(start))) row.Fail(RowError::kEncoding);
      return;
    }
    case Family::kText:
    case Family::kBytes:
    case Family::kUuid:
    case Family::kAddress: {
      const bool is_short = logged.type == code::kString || logged.type == code::kVarchar;
      const std::size_t width = is_short ? 1 + std::min(high, 1U) : logged.detail;
      return row.AppendStored(plan, in.Take(ReadUpToEight(in, width)));
    }
  }
}

struct RowsKind {
  Operation operation;
  bool has_extra_data;
  bool is_compressed;
};

// Each kind has its three operations in a row.
std::optional<RowsKind> KindOfRows(EventType type) {
  using enum EventType;
  for (const EventType first :
       {kWriteRows, kWriteRowsV1, kCompressedWriteRows, kCompressedWriteRowsV1}) {
    const int place = static_cast<int>(type) - static_cast<int>(first);
    if (place < 0 || place > 2) continue;
    return RowsKind{static_cast<Operation>(place),
                    first == kWriteRows || first == kCompressedWriteRows,
                    first >= kCompressedWriteRowsV1};
  }
  return std::nullopt;
}

}  // namespace

std::uint64_t TableNumberOf(const Event& event) {
  ByteReader in(event.body, "an event of a table");
  return ReadLittle(in, 6);
}

TableMap ParseTableMap(const Event& event) {
  ByteReader in(event.body, "a table map");
  in.Take(8);
  TableMap map;
  for (std::string* name : {&map.name.schema, &map.name.table}) {
    *name = in.Take(ReadLittle(in, 1));
    Require(IsUtf8(*name), "a table whose name is no UTF-8");
    in.Take(1);
  }
  const std::string_view types = in.Take(ReadPacked(in));
  Require(!types.empty() && types.size() <= kMostColumns, "a table with a bad number of columns");
  ByteReader details(in.Take(ReadPacked(in)), "a table map's details");
  for (const char type : types) {
    map.complete = ReadDetail(
        details, map.columns.emplace_back(TableMap::Column{static_cast<std::uint8_t>(type)}));
    if (!map.complete) return map;
  }
  in.Take((types.size() + 7) / 8);
  ReadColumnNames(in, map);
  return map;
}

bool IsRowsEvent(EventType type) {
  return type == EventType::kPartialUpdateRows || KindOfRows(type).has_value();
}

Operation OperationOf(const Event& event) {
  const std::optional<RowsKind> kind = KindOfRows(event.type);
  return kind ? kind->operation : Operation::kUpdate;
}

bool ChecksForeignKeys(const Event& event) {
  constexpr std::uint64_t kNoChecks = 2;
  ByteReader in(event.body, "a rows event");
  in.Take(6);
  return (ReadLittle(in, 2) & kNoChecks) == 0;
}

std::optional<RowDecoder> RowDecoder::For(TableMap map, const TableSpec& spec,
                                          RowWorkspace& workspace) {
  const std::size_t width = spec.columns.size();
  if (!map.complete || map.columns.size() < width ||
      map.columns.size() > width + MostHiddenColumns(spec)) {
    return std::nullopt;
  }
  RowDecoder decoder;
  decoder.workspace_ = &workspace;
  for (std::size_t i = 0; i < map.columns.size(); ++i) {
    const TableMap::Column& logged = map.columns[i];
    if (i < width ? !Fits(logged, spec.columns[i]) : logged.type != code::kLongLong) {
      return std::nullopt;
    }
    if (i < width) decoder.plans_.emplace_back(spec.columns[i], workspace.charsets);
  }
  decoder.logged_ = std::move(map.columns);
  return decoder;
}

bool RowDecoder::Decode(const Event& event, const std::function<void(Change&)>& take) {
  const std::optional<RowsKind> kind = KindOfRows(event.type);
  if (!kind) return false;
  ByteReader in(event.body, "a rows event");
  in.Take(8);
  if (kind->has_extra_data) in.Take(ReadLittle(in, 2) - 2);
  Require(ReadPacked(in) == logged_.size(), "rows of another width than their table map");
  for (int i = kind->operation == Operation::kUpdate ? 2 : 1; i > 0; --i) {
    const std::string_view present = in.Take((logged_.size() + 7) / 8);
    for (std::size_t column = 0; column < logged_.size(); ++column) {
      if (!IsSetBit(present, column)) return false;
    }
  }
  RowWorkspace& work = *workspace_;
  if (kind->is_compressed) in = {Inflate(in.TakeRest(), work.inflated), "compressed rows"};
  while (in.remaining() > 0) {
    Change change{kind->operation};
    if (kind->operation != Operation::kInsert) change.before = ReadRow(in, work.before, change);
    if (kind->operation != Operation::kDelete) change.after = ReadRow(in, work.after, change);
    take(change);
  }
  if (work.inflated.capacity() > RowBuilder::kMostKeptBytes) std::string().swap(work.inflated);
  return true;
}

RowView RowDecoder::ReadRow(ByteReader& in, RowBuilder& row, Change& change) {
  const std::string_view nulls = in.Take((logged_.size() + 7) / 8);
  row.Begin();
  for (std::size_t i = 0; i < logged_.size(); ++i) {
    if (i >= plans_.size()) {
      in.Take(IsSetBit(nulls, i) ? 0 : 8);
    } else if (IsSetBit(nulls, i)) {
      row.AddNull();
    } else {
      ReadCell(in, logged_[i], plans_[i], workspace_->json_style, row);
      row.Close();
    }
  }
  return row.Finish(change);
}

}  // namespace vastcdc::mysql
