#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "worker/source/postgres/decoding/pgoutput.h"

// A row like those of the drains.
namespace vastcdc::bench {

struct Cell {
  std::string_view name;
  db::Oid type;
  std::int32_t modifier;
  std::string_view type_name;
  bool number;
  std::string_view text;
};

inline constexpr std::array<Cell, 8> kOrder{{
    {"id", 20, -1, "bigint", true, "1234567"},
    {"customer", 23, -1, "integer", true, "536073"},
    {"status", 1043, 20, "character varying", false, "packed"},
    {"amount", 1700, (12 << 16 | 2) + 4, "numeric", true, "9673.43"},
    {"paid", 16, -1, "boolean", false, "t"},
    {"created", 1184, -1, "timestamp with time zone", false, "2024-03-01 00:20:50.739827+00"},
    {"updated", 1114, -1, "timestamp without time zone", false, "2024-03-15 14:56:07"},
    {"note", 25, -1, "text", false,
     "Leave the parcel at the desk on the ground floor, ref fcea920f7412b5da7be0cf42b8c93759"
     "0f2c6d1b9a5e4c7d8e3f1a2b4c6d8e0f"},
}};

inline postgres::RelationMessage OrderRelation() {
  postgres::RelationMessage relation{.oid = 1, .name = {"public", "orders"}, .identity = 'f'};
  for (const Cell& cell : kOrder) {
    relation.columns.push_back({std::string(cell.name), true, cell.type, cell.modifier});
  }
  return relation;
}

}  // namespace vastcdc::bench
