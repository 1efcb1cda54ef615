#include "worker/source/postgres/decoding/pgoutput.h"

#include "common/base/bytes.h"
#include "worker/source/postgres/decoding/frames.h"

namespace vastcdc::postgres {
namespace {

Lsn ReadLsn(ByteReader& reader) { return Lsn(reader.Read<std::uint64_t>()); }
WallTime ReadTime(ByteReader& reader) { return FromServerTime(reader.Read<std::uint64_t>()); }

[[noreturn]] void ThrowUnknown(std::string_view what, char tag) {
  throw Error(kBadMessage, "pgoutput sent the unknown {} {:#04x}", what,
              static_cast<std::uint8_t>(tag));
}

BeginMessage ReadBegin(ByteReader& reader) {
  BeginMessage begin{.commit_lsn = ReadLsn(reader), .time = ReadTime(reader)};
  // openGauss's xid has 8 bytes, and a commit sequence number may follow it.
  begin.xid = reader.remaining() == 4 ? reader.Read<std::uint32_t>() : reader.Read<std::uint64_t>();
  if (reader.remaining() == 8) begin.csn = reader.Read<std::uint64_t>();
  return begin;
}

CommitMessage ReadCommit(ByteReader& reader) {
  reader.Take(1);  // Flags, of which none is defined.
  return {.commit_lsn = ReadLsn(reader), .end = ReadLsn(reader), .time = ReadTime(reader)};
}

RelationMessage ReadRelation(ByteReader& reader) {
  RelationMessage relation{.oid = reader.Read<db::Oid>()};
  relation.name.schema = reader.TakeString();
  relation.name.table = reader.TakeString();
  relation.identity = reader.ReadChar();
  for (auto left = reader.Read<std::uint16_t>(); left > 0; --left) {
    RelationColumn& column = relation.columns.emplace_back();
    column.in_identity = (reader.Read<std::uint8_t>() & 1U) != 0;
    column.name = reader.TakeString();
    column.type = reader.Read<db::Oid>();
    column.modifier = static_cast<std::int32_t>(reader.Read<std::uint32_t>());
  }
  return relation;
}

RowView ReadTuple(ByteReader& reader, std::vector<Value>& values) {
  values.clear();
  for (auto left = reader.Read<std::uint16_t>(); left > 0; --left) {
    const char tag = reader.ReadChar();
    Value& value = values.emplace_back();  // Filled in place, which is several times as fast.
    if (tag == 't') {
      value.state = Value::State::kText;
      value.text = reader.Take(reader.Read<std::uint32_t>());
    } else if (tag == 'n' || tag == 'u') {
      value.state = tag == 'n' ? Value::State::kNull : Value::State::kUnchanged;
    } else {
      ThrowUnknown("kind of value", tag);
    }
  }
  return values;
}

RowMessage ReadRow(Operation operation, ByteReader& reader, std::vector<Value>& old_values,
                   std::vector<Value>& new_values) {
  RowMessage row{.operation = operation, .relation = reader.Read<db::Oid>()};
  char tag = reader.ReadChar();
  if (operation != Operation::kInsert && (tag == 'K' || tag == 'O')) {
    row.old_row = ReadTuple(reader, old_values);
    if (operation == Operation::kDelete) return row;
    tag = reader.ReadChar();
  }
  if (operation == Operation::kDelete || tag != 'N') ThrowUnknown("kind of row", tag);
  row.new_row = ReadTuple(reader, new_values);
  return row;
}

TruncateMessage ReadTruncate(ByteReader& reader) {
  auto left = reader.Read<std::uint32_t>();
  reader.Take(1);  // CASCADE and RESTART IDENTITY.
  TruncateMessage truncate;
  for (; left > 0; --left) truncate.relations.push_back(reader.Read<db::Oid>());
  return truncate;
}

// They are read all the same, so that damage to one is noticed.
IgnoredMessage ReadIgnored(char type, ByteReader& reader) {
  switch (type) {
    case 'Y':
      reader.Take(4);
      reader.TakeString();
      reader.TakeString();
      break;
    case 'O':
      reader.Take(8);
      reader.TakeString();
      break;
    case 'L':
      reader.Take(9);
      reader.TakeString();
      reader.Take(reader.Read<std::uint64_t>());
      break;
    case 'S':  // PostgreSQL's own S needs version 2, which is never asked for.
      reader.TakeString();
      break;
    default:
      ThrowUnknown("message", type);
  }
  return {};
}

}  // namespace

Message PgoutputDecoder::Decode(std::string_view bytes) {
  ByteReader reader(bytes, "a pgoutput message");
  Message message = [&]() -> Message {
    switch (const char type = reader.ReadChar()) {
      case 'B':
        return ReadBegin(reader);
      case 'C':
        return ReadCommit(reader);
      case 'R':
        return ReadRelation(reader);
      case 'I':
        return ReadRow(Operation::kInsert, reader, old_values_, new_values_);
      case 'U':
        return ReadRow(Operation::kUpdate, reader, old_values_, new_values_);
      case 'D':
        return ReadRow(Operation::kDelete, reader, old_values_, new_values_);
      case 'T':
        return ReadTruncate(reader);
      default:
        return ReadIgnored(type, reader);
    }
  }();
  reader.ExpectEnd();
  return message;
}

}  // namespace vastcdc::postgres
