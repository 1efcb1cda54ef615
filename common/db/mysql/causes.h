#pragma once

#include "common/db/causes.h"

// Where a reason is also one of PostgreSQL's, only the remedy differs.
namespace vastcdc::mysql {

inline constexpr Cause kHostNotAllowed{
    db::kHostNotAllowed.reason, Recovery::kNeedsPerson,
    "Make the account for this address, or unblock the address with `mysqladmin flush-hosts`."};
inline constexpr Cause kLoginMethodUnsupported{
    db::kLoginMethodUnsupported.reason, Recovery::kNeedsPerson,
    "Give the account caching_sha2_password, mysql_native_password, sha256_password or ed25519."};
inline constexpr Cause kPermissionDenied{
    db::kPermissionDenied.reason, Recovery::kNeedsPerson,
    "The account needs REPLICATION SLAVE, REPLICATION CLIENT and PROCESS, and SELECT on the "
    "tables. `vastcdc check` prints what a DBA should run."};
inline constexpr Cause kBinlogBusy{
    db::kSlotBusy.reason, Recovery::kRetry,
    "If this lasts, stop the other worker, or give the pipeline a source.serverId of its own."};
inline constexpr Cause kBinlogIncomplete{
    "BinlogIncomplete", Recovery::kNeedsPerson,
    "With this setting the binlog lacks changes, or parts of them. Change it."};
inline constexpr Cause kBinlogShortLived{
    "BinlogShortLived", Recovery::kNeedsPerson,
    "A worker that is stopped for longer finds a gap. Keep the binlog for several days."};
inline constexpr Cause kCascadesNotLogged{
    "CascadesNotLogged", Recovery::kNeedsPerson,
    "The server logs no row that a foreign key changes, so such changes come late, from a resync "
    "that reads the whole table. To avoid that, let the application make them, or use MySQL 9.6."};
inline constexpr Cause kParentUnreadable{
    kCascadesNotLogged.reason, Recovery::kNeedsPerson,
    "Each of its updates may cause a resync, and cascades that pass through it are missed. Grant "
    "the account SELECT on it, or alter it if it is of a kind that is not supported."};
inline constexpr Cause kTableNotSupported{
    "TableNotSupported", Recovery::kNeedsPerson,
    "It is not streamed. Alter it, or add it to tables.exclude."};

}  // namespace vastcdc::mysql
