#include "common/db/postgres/admin/setup_script.h"

#include "common/db/postgres/admin/tables_block.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {
namespace {

class SetupScriptWriter {
 public:
  SetupScriptWriter(const Pipeline& pipeline, Family family)
      : pipeline_(pipeline),
        source_(pipeline.source),
        family_(family),
        gauss_(family == Family::kGauss) {}

  SetupScript Write() {
    const Endpoint& primary = source_.endpoints.front();
    script_.title =
        fmt::format("For the DBA of {}:{}, database {} ({})", primary.host, primary.port,
                    source_.database, gauss_ ? "VastBase or openGauss" : "PostgreSQL");
    if (gauss_) {
      Ask("Start each session for this script as follows. With the extension dolphin, quoted names "
          "would otherwise depend on its sql_mode.",
          {PinSqlMode()});
    }
    AskForSettings();
    AskForRole();
    Ask("Admit it from the addresses of the worker and, on Kubernetes, of the operator: usually "
        "the "
        "range of the pods or of the nodes.",
        HbaLines(source_, family_, "<ADDRESS>/<BITS>"));
    AskForTables();
    if (!source_.slot.manage) {
      Ask(fmt::format(
              "Make the slot last{}. From then on it keeps WAL until the pipeline reads it.",
              gauss_ ? ", once every transaction that was open before has ended" : ""),
          {MakeSlot()});
    }
    OfferOwnership();
    return std::move(script_);
  }

 private:
  void Ask(std::string text, std::vector<Fix> fixes = {}) {
    script_.requests.push_back({std::move(text), std::move(fixes)});
  }

  void AskForSettings() {
    Ask("Turn on logical decoding, unless it is on.",
        ChangeSetting("wal_level", "logical", TakesEffect::kOnRestart));
    Ask("Leave room for one more slot under max_replication_slots, and two more senders under "
        "max_wal_senders.");
    if (source_.plugin == kWal2json) {
      Ask("Install wal2json 2.6, or at least 2.5, and list it in output_plugin_libraries if the "
          "server has that setting.");
    }
    if (!gauss_) {
      return Ask(
          "If synchronous_standby_names has a *, list the standbys by name instead. Commits "
          "would otherwise wait for the pipeline.");
    }
    Ask("If the server has standbys, let the slot survive a failover, on each of them too.",
        {LogSlots()});
    Ask(fmt::format(
        "We replicate through port {}. If enable_thread_pool is on, that must be the HA "
        "port: tell us its number, and open it to us.",
        source_.endpoints.front().replication_port));
  }

  void AskForRole() {
    const bool needs_password = gauss_ || source_.password;
    Ask("Make the role. Guard its login as an administrator's: one that replicates can read every "
        "table's changes.",
        {Sql(fmt::format("CREATE ROLE {} LOGIN REPLICATION{};", QuoteName(source_.user),
                         needs_password ? " PASSWORD <PASSWORD IN SINGLE QUOTES>" : "")),
         Sql(GrantOnDatabase("CONNECT", source_))});
  }

  void AskForTables() {
    const bool keys_suffice = pipeline_.tables.identity == IdentityPolicy::kKeyOnly;
    const bool publishes = UsesPublication(source_);
    std::vector<Fix> fixes;
    if (publishes) fixes.push_back(CreatePublication());
    fixes.push_back(TablesBlock(pipeline_, family_));
    Ask(fmt::format(
            "Let it read the tables, for the first copy and for checks. Have {} log their "
            "old rows, which adds to the WAL of updates and deletes.{} The last block "
            "passes over a table that cannot be streamed, or whose updates would then fail, "
            "and names it in a warning. For tables{} that come later, run it again. It waits 2 s "
            "at most for a table's lock; if it times out, it has changed nothing, so run it again "
            "then too.",
            keys_suffice ? "those without a key, or with one from a rule," : "them",
            publishes ? " Publish them." : "", gauss_ ? "" : " and partitions"),
        std::move(fixes));
  }

  // The server's version is not known here.
  [[nodiscard]] Fix CreatePublication() const {
    const auto statement = [&](std::set<std::string> features) {
      return CreatePublicationStatement(source_.publication.name,
                                        {.features = std::move(features)});
    };
    if (gauss_) return Sql(statement({}));
    return DoBlock(fmt::format(
        R"(BEGIN
  IF current_setting('server_version_num')::int >= 180000 THEN
    {}
  ELSIF current_setting('server_version_num')::int >= 130000 THEN
    {}
  ELSE
    {}
  END IF;
END)",
        statement({"pg_publication.pubviaroot", "pg_publication.pubgencols"}),
        statement({"pg_publication.pubviaroot"}), statement({})));
  }

  [[nodiscard]] Fix MakeSlot() const {
    const std::string plain = CreateSlotCall(source_, /*failover=*/false);
    if (gauss_ || source_.endpoints.size() == 1) return Sql("SELECT " + plain + ";");
    return DoBlock(fmt::format(R"(BEGIN
  IF current_setting('server_version_num')::int >= 170000 THEN
    PERFORM {};
  ELSE
    PERFORM {};
  END IF;
END)",
                               CreateSlotCall(source_, /*failover=*/true), plain));
  }

  // It has no statements, so that carrying out the whole script never grants this.
  void OfferOwnership() {
    const bool publish = UsesPublication(source_) && source_.publication.manage;
    const bool alter = pipeline_.tables.identity == IdentityPolicy::kSetFull;
    if (!publish && !alter) return;
    Ask(fmt::format(
        "That is all that it needs. There is another way, in which the pipeline {} later tables by "
        "itself: grant it the roles that own the tables{}. Those roles also let it change the rows "
        "of all that they own, and drop it.",
        publish ? (alter ? "alters and publishes" : "publishes") : "alters",
        publish ? ", CREATE on the database and the ownership of the publication" : ""));
  }

  const Pipeline& pipeline_;
  const SourceSpec& source_;
  const Family family_;
  const bool gauss_;
  SetupScript script_;
};

}  // namespace

SetupScript WriteSetupScript(const Pipeline& pipeline, Family family) {
  return SetupScriptWriter(pipeline, family).Write();
}

}  // namespace vastcdc::db
