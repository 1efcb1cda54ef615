#pragma once

#include "common/base/error.h"

// Why connecting to the database or running a statement can fail.
namespace vastcdc::db {

inline constexpr Cause kDatabaseUnreachable{
    "DatabaseUnreachable", Recovery::kRetry,
    "If this lasts, check source.host and source.port, the network, and that the server is up."};
inline constexpr Cause kDatabaseSilent{
    "DatabaseSilent", Recovery::kRetry,
    "If this lasts, look for an overloaded server or a firewall that drops packets."};
inline constexpr Cause kDatabaseBusy{
    "DatabaseBusy", Recovery::kRetry,
    "If this lasts, look on the server for long transactions or too many connections."};
inline constexpr Cause kDatabaseMissing{"DatabaseMissing", Recovery::kNeedsPerson,
                                        "Correct source.database, or create the database."};
inline constexpr Cause kLoginRejected{
    "LoginRejected", Recovery::kNeedsPerson,
    "Correct source.user or source.password, and unlock the account if failures have locked it."};
inline constexpr Cause kLoginMethodUnsupported{
    "LoginMethodUnsupported", Recovery::kNeedsPerson,
    "In pg_hba.conf use md5, scram-sha-256, sha256, sm3 or cert, whichever fits how the role's "
    "password is stored."};
inline constexpr Cause kHostNotAllowed{
    "HostNotAllowed", Recovery::kNeedsPerson,
    "Add a pg_hba.conf line for this address, role and database, and reload the server. VastBase "
    "and openGauss need a second line whose database is `replication`."};
inline constexpr Cause kTlsFailed{
    "TlsFailed", Recovery::kNeedsPerson,
    "Check source.tls, and that the server's certificate names source.host."};
inline constexpr Cause kWrongPort{
    "WrongPort", Recovery::kNeedsPerson,
    "With enable_thread_pool on, set source.port to the SQL port and source.replicationPort to "
    "the HA port, which is usually the next one."};
inline constexpr Cause kPermissionDenied{
    "PermissionDenied", Recovery::kNeedsPerson,
    "The role needs LOGIN and REPLICATION. `vastcdc check` prints what a DBA should run."};
inline constexpr Cause kWalLevelNotLogical{
    "WalLevelNotLogical", Recovery::kNeedsPerson,
    "Set wal_level = logical in postgresql.conf and restart the server."};
inline constexpr Cause kSlotBusy{
    "SlotBusy", Recovery::kRetry,
    "If this lasts, stop the other client that reads this slot, or end its session on the server, "
    "which pg_stat_replication may not show; see the runbook. A restart of the server also frees "
    "the slot, and loses nothing."};
inline constexpr Cause kNoFreeSlot{
    "NoFreeSlot", Recovery::kNeedsPerson,
    "Drop a slot that is no longer used, or raise max_replication_slots and restart the server."};
inline constexpr Cause kNoFreeSender{
    "NoFreeSender", Recovery::kRetry,
    "If this lasts, raise max_wal_senders and restart the server."};
inline constexpr Cause kSlotLost{
    "SlotLost", Recovery::kNeedsPerson,
    "Changes since the checkpoint can no longer be read. Set request to a Resync with a new id to "
    "send what the topics lack, or to a Reset to go on without it. Or run `vastcdc drop` and start "
    "again."};
inline constexpr Cause kPublicationMissing{
    "PublicationMissing", Recovery::kNeedsPerson,
    "A slot cannot decode changes made while its publication did not exist. Set request to a "
    "Resync or a Reset with a new id, or run `vastcdc drop` and start again. If you "
    "manage them yourself, make the publication first and the slot second."};
inline constexpr Cause kBadEncoding{
    "BadEncoding", Recovery::kNeedsPerson,
    "For a SQL_ASCII database, set source.encoding to the character set that its text is in."};
inline constexpr Cause kInvalidSource{"InvalidSource", Recovery::kNeedsPerson,
                                      "Correct that field under source."};
inline constexpr Cause kRelayFailed{
    "RelayFailed", Recovery::kNeedsPerson,
    "The sha256 and sm3 logins need a local socket: let TMPDIR name a writable folder."};
inline constexpr Cause kNoTableMatches{
    "NoTableMatches", Recovery::kNeedsPerson,
    "Correct the pattern in tables.include, or create the table first."};
inline constexpr Cause kTopicCollision{
    "TopicCollision", Recovery::kNeedsPerson,
    "Add one of the tables to tables.exclude, and give it a pipeline of its own."};
inline constexpr Cause kDatabaseError{"DatabaseError", Recovery::kNeedsPerson,
                                      "The server's log says more."};

}  // namespace vastcdc::db
