#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/spec/pipeline.h"

// What a DBA is asked to run or to paste, some of which a pipeline may run by itself. All is pure.
namespace vastcdc::db {

[[nodiscard]] inline Fix Sql(std::string text) { return {Fix::Place::kSql, std::move(text)}; }

// A string constant that stays on one line, whatever standard_conforming_strings is.
[[nodiscard]] std::string Literal(std::string_view text);

// Under dolphin, a session can take a quoted name for a string. This sets a mode in which it does
// not, and does nothing on other servers.
[[nodiscard]] Fix PinSqlMode();
// With that in front, if the server has dolphin and there is SQL among them.
[[nodiscard]] std::vector<Fix> ForSession(const Server& server, std::vector<Fix> fixes);

[[nodiscard]] std::string CreatePublicationStatement(const std::string& name, const Server& server);
[[nodiscard]] std::string PublishAllStatement(const std::string& publication, const Server& server);
[[nodiscard]] std::string PublishGeneratedStatement(const std::string& publication);
[[nodiscard]] std::string AddTableStatement(const std::string& publication, const TableName& table);
[[nodiscard]] std::string SetFullStatement(const TableName& table);
// With standbys, PostgreSQL 17 can keep a copy of the slot on them.
[[nodiscard]] bool WantsFailoverSlot(const SourceSpec& source, const Server& server);
// Without SELECT in front.
[[nodiscard]] std::string CreateSlotCall(const SourceSpec& source, bool failover);
[[nodiscard]] std::string GrantOnDatabase(std::string_view rights, const SourceSpec& source);
[[nodiscard]] std::vector<Fix> GrantReading(const TableName& table, const std::string& role);
[[nodiscard]] Fix DoBlock(const std::string& code);

enum class TakesEffect { kOnReload, kOnRestart };
[[nodiscard]] std::vector<Fix> ChangeSetting(std::string_view name, const std::string& value,
                                             TakesEffect when);

// ALTER SYSTEM refuses this setting.
[[nodiscard]] inline Fix LogSlots() {
  return {Fix::Place::kServerSettings, "enable_slot_log = on"};
}

// Those that let the role in from `address`, which is given with its prefix length.
[[nodiscard]] std::vector<Fix> HbaLines(const SourceSpec& source, Family family,
                                        const std::string& address);

}  // namespace vastcdc::db
