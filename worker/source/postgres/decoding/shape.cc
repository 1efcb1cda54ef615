#include "worker/source/postgres/decoding/shape.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/db/causes.h"

namespace vastcdc::postgres {
namespace {

// Twice the most that a table can have.
constexpr std::size_t kMostFields = 3200;

const ColumnToday* FindColumn(const TableToday& today, std::string_view name) {
  const auto found = std::ranges::find_if(
      today.columns, [&](const ColumnToday& other) { return other.column.name == name; });
  return found == today.columns.end() ? nullptr : &*found;
}

bool IsKeyColumn(const ColumnToday& column) { return column.column.in_identity; }

// The decimal places that the server rounds the column's values to, if it does.
std::optional<std::size_t> PlacesOf(const RelationColumn& column) {
  constexpr db::Oid kNumericOid = 1700;
  constexpr std::array<db::Oid, 4> kClockOids{1083, 1114, 1184, 1266};
  if (column.modifier < 0) return std::nullopt;
  const auto modifier = static_cast<std::size_t>(column.modifier);
  if (column.type == kNumericOid) return (modifier - 4) & 0xFFFFU;
  if (std::ranges::count(kClockOids, column.type) > 0) return modifier;
  return std::nullopt;
}

// If not, the row is from a time when the column had another modifier.
bool FitsPlaces(const RelationColumn& column, std::span<const Value> row, std::size_t index) {
  const std::optional<std::size_t> places = PlacesOf(column);
  const std::size_t point = row.empty() ? std::string_view::npos : row[index].text.find('.');
  if (!places || point == std::string_view::npos) return true;
  const std::string_view rest = row[index].text.substr(point + 1);
  const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, IsDigit));
  return digits.find_first_not_of('0', *places) == std::string_view::npos;
}

}  // namespace

std::string_view NameInUtf8(std::string_view name, db::Converter* decoder) {
  const auto decoded = decoder != nullptr ? decoder->Convert(name) : name;
  if (!decoded || !IsUtf8(*decoded)) {
    throw Error(db::kBadEncoding, "the name of a table or column is not in the source's encoding");
  }
  return *decoded;
}

Shape::Shape(const NamedRow& row, const ShapeSources& sources, db::Converter* decoder)
    : decoder_(decoder) {
  if (row.new_fields.size() + row.old_fields.size() > kMostFields) {
    throw Error(kBadMessage, "a row has more columns than a table can");
  }
  const std::span<const Field> whole = WholeRow(row, sources.today);
  const std::size_t unplaced = whole.empty() ? TakeSlotsOfToday(row, sources.today) : 0;
  for (const auto fields : {whole, row.new_fields, row.old_fields}) AddSlots(fields, sources);
  std::ranges::rotate(slots_, slots_.begin() + static_cast<std::ptrdiff_t>(unplaced));
  MakeColumns(sources);
  FitModifiers(row);
  FindIdentity(row, sources.today);
}

bool Shape::Lay(const NamedRow& row, const TableToday& today, std::vector<Value>& old_values,
                std::vector<Value>& new_values) const {
  const bool fits = LayFields(row.old_fields, Value::State::kAbsent, old_values) &&
                    LayFields(row.new_fields, Value::State::kUnchanged, new_values);
  const auto has_its_places = [&](std::size_t i) {
    return FitsPlaces(columns_[i], old_values, i) && FitsPlaces(columns_[i], new_values, i);
  };
  if (!fits || !std::ranges::all_of(rounded_, has_its_places)) return false;
  if (std::max(row.old_fields.size(), row.new_fields.size()) < slots_.size() &&
      !WholeRow(row, today).empty()) {
    return false;
  }
  if (old_values.empty() || row.old_fields.size() == slots_.size()) return true;
  // A part of an old row is the replica identity of its time.
  return std::ranges::equal(old_values, columns_, {}, &Value::known, &RelationColumn::in_identity);
}

// The fields that are sure to be all of the table's columns, if any.
std::span<const Field> Shape::WholeRow(const NamedRow& row, const TableToday& today) const {
  if (row.operation != Operation::kDelete && !row.omits_unchanged) return row.new_fields;
  if (today.identity != 'f' || row.old_fields.size() < row.new_fields.size()) return {};
  // The key alone may be from before the table logged whole rows.
  const bool is_key =
      std::ssize(row.old_fields) == std::ranges::count_if(today.columns, IsKeyColumn) &&
      std::ranges::all_of(row.old_fields, [&](const Field& field) {
        const ColumnToday* column = FindColumn(today, NameInUtf8(field.name, decoder_));
        return column != nullptr && IsKeyColumn(*column);
      });
  return is_key ? std::span<const Field>() : row.old_fields;
}

// It starts at `cursor`, so fields that come in order cost one comparison each.
const Shape::Slot* Shape::FindSlot(const Field& field, std::size_t& cursor) const {
  const std::string_view name = decoder_ != nullptr ? NameInUtf8(field.name, decoder_) : field.name;
  for (std::size_t tried = 0; tried < slots_.size(); ++tried) {
    if (cursor == slots_.size()) cursor = 0;
    const Slot& slot = slots_[cursor++];
    if (slot.name != name) continue;
    const std::string_view type_name = decoder_ != nullptr && slot.type_name != field.type_name
                                           ? NameInUtf8(field.type_name, decoder_)
                                           : field.type_name;
    const bool same_type = field.type != 0 ? slot.type == field.type : slot.type_name == type_name;
    return same_type ? &slot : nullptr;
  }
  return nullptr;
}

bool Shape::HasSlots(std::span<const Field> fields) const {
  std::size_t cursor = 0;
  return std::ranges::all_of(fields, [&](const Field& field) { return FindSlot(field, cursor); });
}

bool Shape::LayFields(std::span<const Field> fields, Value::State missing,
                      std::vector<Value>& values) const {
  values.assign(fields.empty() ? 0 : columns_.size(), {.state = missing});
  std::size_t cursor = 0;
  for (const Field& field : fields) {
    const Slot* slot = FindSlot(field, cursor);
    if (slot == nullptr) return false;
    if (slot->column) values[*slot->column] = field.value;
  }
  return true;
}

// For a row that does not show all its columns. If they have changed since, it takes only those
// that an update may have left out as unchanged, and returns how many: their places are unknown.
std::size_t Shape::TakeSlotsOfToday(const NamedRow& row, const TableToday& today) {
  const auto has = [&](std::span<const Field> fields, const std::string& name) {
    return std::ranges::any_of(
        fields, [&](const Field& field) { return NameInUtf8(field.name, decoder_) == name; });
  };
  for (const ColumnToday& column : today.columns) {
    if (row.new_fields.empty() || column.can_be_large || has(row.new_fields, column.column.name)) {
      slots_.push_back({column.column.name, column.column.type, column.type_name});
    }
  }
  if (HasSlots(row.new_fields) && HasSlots(row.old_fields)) return 0;
  std::erase_if(slots_, [&](const Slot& slot) {
    return !row.omits_unchanged || has(row.new_fields, slot.name) || has(row.old_fields, slot.name);
  });
  return slots_.size();
}

void Shape::AddSlots(std::span<const Field> fields, const ShapeSources& sources) {
  std::size_t cursor = 0;
  for (const Field& field : fields) {
    if (FindSlot(field, cursor) != nullptr) continue;
    Slot slot{std::string(NameInUtf8(field.name, decoder_)), field.type,
              std::string(NameInUtf8(field.type_name, decoder_))};
    if (slot.type == 0) {
      const ColumnToday* today = FindColumn(sources.today, slot.name);
      const bool same = today != nullptr && today->type_name == slot.type_name;
      slot.type = same ? today->column.type : sources.catalog.TypeNamed(slot.type_name);
    }
    slots_.push_back(std::move(slot));
  }
}

void Shape::MakeColumns(const ShapeSources& sources) {
  if (sources.is_partition) {
    std::ranges::sort(slots_, {}, [&](const Slot& slot) {
      const ColumnToday* today = FindColumn(sources.today, slot.name);
      const auto& columns = sources.today.columns;
      return std::pair(today == nullptr ? std::ssize(columns) : today - columns.data(), slot.name);
    });
  }
  for (Slot& slot : slots_) {
    const ColumnToday* today = FindColumn(sources.today, slot.name);
    if (today != nullptr && today->generated) continue;
    RelationColumn column{slot.name, today != nullptr && IsKeyColumn(*today), slot.type};
    ChooseModifier(slot, column, sources);
    if (PlacesOf(column)) rounded_.push_back(columns_.size());
    slot.column = columns_.size();
    columns_.push_back(std::move(column));
  }
}

void Shape::ChooseModifier(Slot& slot, RelationColumn& column, const ShapeSources& sources) {
  const auto& remembered = sources.remembered.modifiers;
  const auto former = remembered.find(slot.name);
  const bool has_former = former != remembered.end() && former->second.type == slot.type;
  if (has_former) column.modifier = former->second.modifier;
  const ColumnToday* today = FindColumn(sources.today, slot.name);
  if (today == nullptr || today->column.type != slot.type) return;
  slot.other_modifier = today->column.modifier;
  // Of a change that the stream has not shown, the order of ids is the best guess.
  if (has_former && Precedes(sources.xid, today->changed_by) &&
      !sources.commits.Saw(today->changed_by)) {
    provisional_ = provisional_ || column.modifier != slot.other_modifier;
  } else {
    std::swap(column.modifier, slot.other_modifier);
  }
}

// A format could not write a value with more decimal places than its type has.
void Shape::FitModifiers(const NamedRow& row) {
  std::vector<Value> values;
  for (const auto fields : {row.old_fields, row.new_fields}) {
    LayFields(fields, Value::State::kAbsent, values);
    for (Slot& slot : slots_) {
      while (slot.column && !FitsPlaces(columns_[*slot.column], values, *slot.column)) {
        columns_[*slot.column].modifier = std::exchange(slot.other_modifier, -1);
        provisional_ = true;
      }
    }
  }
}

void Shape::FindIdentity(const NamedRow& row, const TableToday& today) {
  std::vector<Value> logged;
  if (row.old_fields.size() < slots_.size()) {
    LayFields(row.old_fields, Value::State::kAbsent, logged);
  }
  // Under `f`, the key is the likeliest of those that the table may have had.
  const bool has_key = std::ranges::count_if(columns_, &RelationColumn::in_identity) ==
                       std::ranges::count_if(today.columns, IsKeyColumn);
  identity_ = !logged.empty() || (has_key && today.identity == 'i') ? 'i' : 'f';
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!logged.empty()) columns_[i].in_identity = logged[i].known();
    if (identity_ == 'f') columns_[i].in_identity = true;
  }
}

}  // namespace vastcdc::postgres
