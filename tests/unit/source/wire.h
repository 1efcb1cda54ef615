#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "worker/source/postgres/decoding/pgoutput.h"

// Replication traffic assembled by hand, in PostgreSQL's form, for what the captures do not hold.
namespace vastcdc::postgres::wire {

// "NULL" stands for a null, and "SAME" for a large value that is left out as unchanged.
using Cells = std::vector<std::string>;

std::string Data(const std::string& message, std::uint64_t lsn = 0);
std::string Keepalive(std::uint64_t position, bool reply_requested = false);

// These are messages, to be wrapped by Data. Times count microseconds from 2000.
std::string Begin(std::uint64_t commit_lsn, std::uint32_t xid = 7, std::uint64_t time = 0);
std::string Commit(std::uint64_t commit_lsn, std::uint64_t end, std::uint64_t time = 0);
std::string Relation(const RelationMessage& relation);
std::string Insert(db::Oid table, const Cells& row);
// An empty `old_row` is not sent.
std::string Update(db::Oid table, const Cells& old_row, const Cells& new_row);
std::string Delete(db::Oid table, const Cells& old_row);
std::string Truncate(const std::vector<db::Oid>& tables);

// public.t(id int, v text), whose primary key is id.
RelationMessage Table(db::Oid oid, char identity = 'f', const std::string& name = "t");

}  // namespace vastcdc::postgres::wire
