#include "worker/format/canal/canal_cells.h"

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/model/json_text.h"

namespace vastcdc {

CanalColumns::CanalColumns(const TablePlan& plan, const CanalSpec& spec, const TimeZone& zone)
    : zone_(zone), columns_(CanalColumnsOf(plan, spec)) {
  for (const Column& column : plan.schema->columns) names_.push_back(JsonString(column.name) + ':');
}

Extent CanalColumns::AppendMember(std::string& out, std::size_t column, const Value& value) const {
  AppendName(out, column);
  const std::size_t start = out.size();
  if (value.state == Value::State::kNull) {
    out += "null";
  } else if (value.state == Value::State::kFormatted) {
    out += value.text;
  } else {
    columns_[column].AppendValue(out, value.text, zone_);
  }
  return {start, out.size() - start};
}

void CanalColumns::AppendName(std::string& out, std::size_t column) const {
  if (out.back() != '{') out += ',';
  out += names_[column];
}

Extent CanalCells::AppendRow(std::string& out, const CanalColumns& columns, const Change& change) {
  const RowView row = change.operation == Operation::kDelete ? change.before : change.after;
  const std::size_t start = out.size();
  buffer_ = &out;
  columns_ = &columns;
  values_.resize(columns.size());
  formers_.resize(columns.size());
  changed_.assign(columns.size(), 0);
  out += '{';
  for (std::size_t i = 0; i < row.size(); ++i) {
    values_[i] = row[i].known() ? columns.AppendMember(out, i, row[i]) : Extent{};
  }
  out += '}';
  return {start, out.size() - start};
}

Extent CanalCells::AppendChanged(std::string& out, const Change& change) {
  const std::size_t start = out.size();
  out += '{';
  for (std::size_t i = 0; i < change.before.size(); ++i) {
    const Value& before = change.before[i];
    if (!before.known() || !change.after[i].known() || before == change.after[i]) continue;
    // Texts that differ can still render alike, such as one time of day in two zones.
    const std::size_t mark = out.size();
    formers_[i] = columns_->AppendMember(out, i, before);
    if (formers_[i].In(out) == value(i)) {
      out.resize(mark);
    } else {
      changed_[i] = 1;
    }
  }
  out += '}';
  return {start, out.size() - start};
}

void CanalCells::AppendColumns(std::string& out, const std::vector<std::size_t>& columns) const {
  out += '{';
  for (const std::size_t column : columns) {
    columns_->AppendName(out, column);
    out += value(column);
  }
  out += '}';
}

// It undoes AppendJsonString, which spells only control characters with \u.
std::string_view PlainText(std::string_view value, std::string& scratch) {
  if (!value.starts_with('"')) return {};
  value = value.substr(1, value.size() - 2);
  if (!Contains(value, "\\")) return value;
  constexpr std::string_view kNames = "nrtbf";
  constexpr std::string_view kNamed = "\n\r\t\b\f";
  Recycle(scratch);
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (value[i] != '\\' || i + 1 == value.size()) {
      scratch += value[i];
    } else if (value[++i] == 'u') {
      scratch += ParseInteger<char>(value.substr(i + 1, 4), 16).value_or('?');
      i += 4;
    } else {
      const std::size_t name = kNames.find(value[i]);
      scratch += name == std::string_view::npos ? value[i] : kNamed[name];
    }
  }
  return scratch;
}

}  // namespace vastcdc
