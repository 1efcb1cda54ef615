#pragma once

#include "common/db/causes.h"

// Why a database that can be reached still cannot serve a pipeline.
namespace vastcdc::db {

inline constexpr Cause kNoPrimary{
    "NoPrimary", Recovery::kRetry,
    "If this lasts, name the primary in source.host or source.standbys."};
inline constexpr Cause kServerUnsupported{
    "ServerUnsupported", Recovery::kNeedsPerson,
    "Use PostgreSQL 12 or later. On a VastBase or openGauss without pgoutput, set source.plugin to "
    "mppdb_decoding."};
inline constexpr Cause kPluginUnsupported{
    "PluginUnsupported", Recovery::kNeedsPerson,
    "Install the plugin on the server (wal2json 2.5 or later) and list it in "
    "output_plugin_libraries, if the server has that setting. Or use another source.plugin: "
    "pgoutput comes with PostgreSQL, and mppdb_decoding with VastBase and openGauss."};
inline constexpr Cause kSynchronousStandby{
    "SynchronousStandby", Recovery::kNeedsPerson,
    "List the real standbys by name in synchronous_standby_names, and reload the server."};
inline constexpr Cause kSlotNotReplicated{
    "SlotNotReplicated", Recovery::kNeedsPerson,
    "If the server has standbys, turn enable_slot_log on, on each of them too."};
inline constexpr Cause kStandbyNotAwaited{
    "StandbyNotAwaited", Recovery::kNeedsPerson,
    "List the physical slots of the standbys that may be promoted."};
inline constexpr Cause kStandbyAwaited{
    "StandbyAwaited", Recovery::kRetry,
    "Start that standby, or take its slot out of synchronized_standby_slots."};
inline constexpr Cause kSlotNotFailover{
    "SlotNotFailover", Recovery::kNeedsPerson,
    "Stop the pipeline, and have that run on a connection with replication=database. Or set "
    "source.slot.manage to true."};
inline constexpr Cause kSlotCanExpire{
    "SlotCanExpire", Recovery::kNeedsPerson,
    "Make it longer than any outage or pause that the pipeline should survive, or set it to 0."};
inline constexpr Cause kTableRefused{
    "TableRefused", Recovery::kNeedsPerson,
    "Run any statements shown, or set tables.replicaIdentity to SetFull to have them run. To go "
    "on without a table, add it to tables.exclude."};
inline constexpr Cause kPublicationConflict{
    "PublicationConflict", Recovery::kNeedsPerson,
    "Have that publication changed, or set tables.replicaIdentity to KeyOnly if the table has a "
    "key. To go on without the table, add it to tables.exclude."};
inline constexpr Cause kPublicationMismatch{
    "PublicationMismatch", Recovery::kNeedsPerson,
    "Have the publication changed, or name another in source.publication.name."};
inline constexpr Cause kSlotMissing{
    "SlotMissing", Recovery::kNeedsPerson,
    "Have it created after the publication, or set source.slot.manage to true."};
inline constexpr Cause kSlotMismatch{"SlotMismatch", Recovery::kNeedsPerson,
                                     "Name another slot in source.slot.name."};

}  // namespace vastcdc::db
