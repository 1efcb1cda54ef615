#include "common/db/mysql/admin/mysql_admin.h"

#include "common/base/wait.h"
#include "common/db/mysql/admin/activity.h"
#include "common/db/mysql/admin/binlog.h"
#include "common/db/mysql/admin/preflight.h"

namespace vastcdc::mysql {
namespace {

class MysqlAdmin : public db::SourceAdmin {
 public:
  MysqlAdmin(const Pipeline& pipeline, Database database)
      : pipeline_(pipeline), database_(std::move(database)) {}

  [[nodiscard]] std::string product() const override {
    return database_.server->is_mariadb() ? "MariaDB" : "MySQL";
  }
  SourceIdentity Identify() override { return IdentityOf(pipeline_.source); }
  std::set<TableName> ListSelected() override {
    return ListTables(*database_.session, pipeline_.tables.selection);
  }
  db::PublicationState FindPublication() override { return db::PublicationState::kNotOurs; }

  void CheckServer() override {
    Checklist list;
    mysql::CheckServer(list, database_, pipeline_);
    list.ThrowIfFailed();
  }

  std::map<TableId, TableName> Check(Checklist& list, const Checkpoint& stored) override {
    mysql::CheckServer(list, database_, pipeline_);
    const std::set<TableName> names = ListSelected();
    CheckTables(list, database_, pipeline_, names, stored.progress.has_value());
    std::map<TableId, TableName> tables;
    for (const TableName& name : names)
      tables[kFirstMadeUpId + static_cast<TableId>(tables.size())] = name;
    return tables;
  }

  // Setting it waits for the commits that are under way, and binds all sessions.
  db::WriteAccess FindWriteAccess() override {
    const Server& server = *database_.server;
    const char* setting =
        server.Setting("super_read_only").empty() ? "read_only" : "super_read_only";
    if (server.Setting(setting) != "OFF") return {};
    return {fmt::format("{0} is off; SET GLOBAL {0} = ON ends the writes", setting)};
  }

  void Provision() override {}
  db::LogRetention Retention() override { return {.usable = true}; }
  db::Activity ReadActivity() override { return mysql::ReadActivity(*database_.session); }

  void RequireIdle(Duration timeout) override {
    const auto is_idle = [&] { return !IsLocked(*database_.session, pipeline_.source); };
    if (!WaitUntil(is_idle, timeout, 100ms)) throw LockedError();
  }

  void DropLog() override {}
  void Drop(bool /*keep_publication*/) override {}

 private:
  const Pipeline& pipeline_;
  Database database_;
};

}  // namespace

std::unique_ptr<db::SourceAdmin> OpenAdmin(const Pipeline& pipeline, Database database) {
  return std::make_unique<MysqlAdmin>(pipeline, std::move(database));
}

}  // namespace vastcdc::mysql
