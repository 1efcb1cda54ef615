#include "worker/format/canal/packet_reader.h"

#include <protozero/pbf_message.hpp>

#include "worker/format/canal/canal_ddl.h"
#include "worker/format/canal/packet_fields.h"
#include "worker/format/operation_name.h"
#include "worker/model/json_text.h"

namespace vastcdc {
namespace {

// Calls `take` with the bytes of each such field of `message`.
template <typename Field>
void ForEachField(std::string_view message, Field field, auto take) {
  protozero::pbf_message<Field> reader(message.data(), message.size());
  while (reader.next(field, protozero::pbf_wire_type::length_delimited)) {
    const protozero::data_view bytes = reader.get_view();
    take(std::string_view(bytes.data(), bytes.size()));
  }
}

// Empty if the field is missing or repeated.
template <typename Field>
std::string_view BytesField(std::string_view message, Field field) {
  std::string_view found;
  int count = 0;
  ForEachField(message, field,
               [&](std::string_view bytes) { found = ++count == 1 ? bytes : std::string_view(); });
  return found;
}

template <typename Field>
std::int64_t NumberField(std::string_view message, Field field) {
  protozero::pbf_message<Field> reader(message.data(), message.size());
  return reader.next(field, protozero::pbf_wire_type::varint) ? reader.get_int64() : 0;
}

void AppendMemberName(std::string& out, std::string_view name) {
  if (out.back() != '{') out += ',';
  AppendJsonString(out, name);
  out += ':';
}

void AppendImages(std::string& out, std::string_view change, packet::Row image) {
  out += '[';
  ForEachField(change, packet::RowChange::kRow, [&](std::string_view row) {
    out += out.back() == '[' ? "{" : ",{";
    ForEachField(row, image, [&](std::string_view cell) {
      AppendMemberName(out, BytesField(cell, packet::Cell::kName));
      if (NumberField(cell, packet::Cell::kIsNull) != 0) {
        out += "null";
      } else {
        AppendJsonString(out, BytesField(cell, packet::Cell::kValue));
      }
    });
    out += '}';
  });
  out += ']';
}

void AppendUnlogged(std::string& out, std::string_view change) {
  out += '{';
  ForEachField(change, packet::RowChange::kRow, [&](std::string_view row) {
    ForEachField(row, packet::Row::kProperty, [&](std::string_view pair) {
      if (BytesField(pair, packet::Pair::kKey) != packet::kUnloggedProperty) return;
      AppendMemberName(out, BytesField(pair, packet::Pair::kValue));
      out += "null";
    });
  });
  out += '}';
}

// All rows have the same, so the first tells.
void AppendKeyNames(std::string& out, std::string_view change, packet::Row image) {
  out += '[';
  bool is_first = true;
  ForEachField(change, packet::RowChange::kRow, [&](std::string_view row) {
    if (!std::exchange(is_first, false)) return;
    ForEachField(row, image, [&](std::string_view cell) {
      if (NumberField(cell, packet::Cell::kIsKey) == 0) return;
      if (out.back() != '[') out += ',';
      AppendJsonString(out, BytesField(cell, packet::Cell::kName));
    });
  });
  out += ']';
}

void AppendEntry(std::string& out, std::string_view entry) {
  using enum Operation;
  const std::string_view header = BytesField(entry, packet::Entry::kHeader);
  const std::string_view change = BytesField(entry, packet::Entry::kRowChange);
  out += R"({"database":)";
  AppendJsonString(out, BytesField(header, packet::Header::kSchema));
  out += R"(,"table":)";
  AppendJsonString(out, BytesField(header, packet::Header::kTable));
  AppendNumber(out += R"(,"es":)", NumberField(header, packet::Header::kExecuteTime));
  const std::int64_t event_type = NumberField(change, packet::RowChange::kEventType);
  for (const CanalDdlType& type : kCanalDdlTypes) {
    if (event_type != type.event_type) continue;
    out.append(R"(,"type":")").append(type.name).append(R"(","sql":)");
    AppendJsonString(out, BytesField(change, packet::RowChange::kSql));
  }
  for (const Operation operation : {kInsert, kUpdate, kDelete}) {
    if (event_type != packet::EventTypeOf(operation)) continue;
    out.append(R"(,"type":")").append(SqlNameOf(operation)).append(R"(","data":)");
    const packet::Row image = operation == kDelete ? packet::Row::kBefore : packet::Row::kAfter;
    AppendImages(out, change, image);
    AppendKeyNames(out += R"(,"pkNames":)", change, image);
    if (operation != kUpdate) break;
    out += R"(,"old":)";
    AppendImages(out, change, packet::Row::kBefore);
  }
  out += R"(,"mysqlType":)";
  AppendUnlogged(out, change);
  out += '}';
}

}  // namespace

bool FlattenPacket(std::string_view bytes, std::string& out) {
  try {
    if (NumberField(bytes, packet::Packet::kType) != packet::kMessagesPacket) return false;
    AppendEntry(out,
                BytesField(BytesField(bytes, packet::Packet::kBody), packet::Messages::kEntry));
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace vastcdc
