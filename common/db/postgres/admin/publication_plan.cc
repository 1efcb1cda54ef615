#include "common/db/postgres/admin/publication_plan.h"

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "common/db/postgres/admin/omissions.h"
#include "common/db/postgres/admin/publication_rules.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/statements.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/spec/names.h"
#include "common/spec/sends_truncate.h"

namespace vastcdc::db {
namespace {

// As it is, or as it will be once it has been made or amended.
PublicationFacts Expected(const SourceSpec& source, const Catalog& catalog) {
  const bool can_send_generated = catalog.server.Has("pg_publication.pubgencols");
  PublicationFacts publication = catalog.publication.value_or(
      PublicationFacts{.name = source.publication.name,
                       .all_operations = true,
                       .via_root = catalog.server.Has("pg_publication.pubviaroot"),
                       .generated_columns = can_send_generated});
  if (ChoosesTables(source, catalog)) publication.generated_columns = can_send_generated;
  return publication;
}

class Planner {
 public:
  Planner(const Pipeline& pipeline, const Catalog& catalog,
          const std::optional<TableSelection>& accepted)
      : pipeline_(pipeline),
        selection_(pipeline.tables.selection),
        publishes_(UsesPublication(pipeline.source)),
        managed_(ChoosesTables(pipeline.source, catalog)),
        checks_generated_(catalog.server.Has("pg_publication.pubgencols")),
        catalog_(catalog),
        ours_(Expected(pipeline.source, catalog)),
        tree_(catalog.tables),
        accepted_(accepted) {
    for (const TablePattern& pattern : selection_.include) {
      if (!accepted || std::ranges::count(accepted->include, pattern) == 0) {
        new_patterns_.push_back(&pattern);
      }
    }
  }

  PublicationPlan Plan() {
    CheckPublication();
    CheckNewPatternsMatch();
    // Members first, so that a newcomer never takes the topic of a table that is being streamed.
    for (const bool members : {true, false}) {
      for (const TableFacts& table : catalog_.tables) {
        if (IsMember(table) == members) Consider(table);
      }
    }
    for (const TableFacts* table : attached_) {
      // A table that is being streamed must not fall silent by joining a parent that is left out.
      if (!AnyAncestor(*table, [&](auto& up) { return captured_.contains(up.oid); })) {
        Capture(*table);
      } else if (managed_ && AnyAncestor(*table, [&](auto& up) { return IsMember(up); })) {
        // No sooner, or its writes would be published by neither.
        plan_.remove.push_back(table->name);
      }
    }
    for (const TableFacts& table : catalog_.tables) {
      if (auto warning = FindUnsentChild(selection_, table, tree_, captured_)) {
        plan_.warnings.push_back(*std::move(warning));
      }
    }
    return std::move(plan_);
  }

 private:
  void CheckPublication() {
    if (!catalog_.publication) {
      if (!managed_) RefusePublication("does not exist, and source.publication.manage is false");
      return;
    }
    const std::string publish_all = PublishAllStatement(ours_.name, catalog_.server);
    const std::vector<const Pipeline*> subscriptions = SubscriptionsOf(pipeline_);
    const auto wants_truncate = [&](const TableFacts& table) {
      return std::ranges::any_of(subscriptions, [&](const Pipeline* one) {
        return Selects(*one, table.name) && SendsTruncate(*one, table.name);
      });
    };
    if (!ours_.all_operations) {
      const std::string harm = HarmOfPublishingAll();
      RefusePublication("leaves out inserts, updates or deletes" + harm,
                        harm.empty() ? std::vector{Sql(publish_all)} : std::vector<Fix>());
    } else if (ours_.lacks_truncate && std::ranges::any_of(catalog_.tables, wants_truncate)) {
      if (managed_) plan_.amendments.push_back(publish_all);
      if (!managed_)
        RefusePublication("leaves out TRUNCATE, which the pipeline is to send", {Sql(publish_all)});
    }
    if (ours_.all_tables && managed_) {
      RefusePublication("is FOR ALL TABLES, and so not for a pipeline to change",
                        {{Fix::Place::kManifest, "source.publication.manage: false"}});
    }
    // It was made before the server was upgraded to PostgreSQL 18.
    if (ours_.generated_columns != catalog_.publication->generated_columns) {
      plan_.amendments.push_back(PublishGeneratedStatement(ours_.name));
    }
  }

  void RefusePublication(std::string_view fault, std::vector<Fix> fixes = {}) {
    plan_.refusals.push_back(
        {"publication",
         {kPublicationMismatch, fmt::format("the publication {} {}", ours_.name, fault),
          ForSession(catalog_.server, std::move(fixes))}});
  }

  // A publication of inserts alone may hold tables that could not bear more.
  std::string HarmOfPublishingAll() const {
    for (const TableFacts& table : catalog_.tables) {
      if (ours_.Top(table, tree_) == nullptr || !table.obstacle.empty()) continue;
      const std::string why = WhyWritesFail(*catalog_.publication, table, tree_,
                                            table.full_identity, checks_generated_);
      if (why.empty()) continue;
      return fmt::format(". With them, UPDATE and DELETE would fail on {}, for which it {}",
                         table.name.ToString(), why);
    }
    return "";
  }

  // A pattern that has matched before is no mistake: its tables have been dropped.
  void CheckNewPatternsMatch() {
    for (const TablePattern* pattern : new_patterns_) {
      const auto matches = [&](const TableFacts& table) { return pattern->Matches(table.name); };
      if (std::ranges::any_of(catalog_.tables, matches)) continue;
      std::vector<std::string> names;
      names.reserve(catalog_.tables.size());
      for (const TableFacts& table : catalog_.tables) names.push_back(table.name.ToString());
      const auto nearest = NearestName(pattern->text(), names);
      plan_.refusals.push_back(
          {"pattern " + pattern->text(),
           {kNoTableMatches,
            fmt::format("no table of database {} matches {}{}", pipeline_.source.database,
                        pattern->text(),
                        nearest ? fmt::format(". Did you mean {}?", *nearest) : "")}});
    }
  }

  void Consider(const TableFacts& table) {
    const bool member = IsMember(table);
    if (!selection_.Selects(table.name)) {
      if (member && managed_) plan_.remove.push_back(table.name);
    } else if (!AnyAncestor(table, [&](auto& up) { return selection_.Selects(up.name); })) {
      Capture(table);
    } else if (member) {
      attached_.push_back(&table);
    }
  }

  void Capture(const TableFacts& table) {
    const bool member = IsMember(table);
    const bool asked_for = IsAskedFor(table);
    // It holds no rows that a consumer could want, so a pattern that fits it stops nothing.
    if (table.temporary) return LeaveOut(table, table.obstacle + ".");
    if (!member && !asked_for) {
      if (catalog_.young.contains(table.oid)) return;
      if (!pipeline_.tables.include_new)
        return LeaveOut(table, "is new, and tables.onNew is Report");
    }
    if (const std::optional<Problem> hidden = FindHidingRoot(table)) {
      return asked_for ? Refuse(table, *hidden) : LeaveOut(table, hidden->Detail());
    }
    const PartitionTree family = tree_.WithPartitions(table);
    const bool may_set_full =
        pipeline_.tables.identity == IdentityPolicy::kSetFull && !FindConflict(family);
    if (const std::optional<Problem> problem = FindObstacle(family)) {
      if (asked_for) return Refuse(table, *problem);
      if (!member) return LeaveOut(table, problem->Detail());
      if (managed_ && !IsSafeToPublish(family, may_set_full)) {
        plan_.remove.push_back(table.name);
        return LeaveOut(table, problem->Detail());
      }
      plan_.warnings.push_back(
          fmt::format("{} is published, but {}", table.name.ToString(), problem->Detail()));
    }
    if (!ClaimTopic(table, member || asked_for)) return;
    captured_.insert(table.oid);
    if (auto warning = FindUnsentColumns(pipeline_.tables.rules, table, ours_)) {
      plan_.warnings.push_back(*std::move(warning));
    }
    std::vector<TableName> partitions;
    for (std::size_t i = 1; i < family.size(); ++i) partitions.push_back(family[i]->name);
    plan_.capture.push_back(
        {.oid = table.oid,
         .name = table.name,
         .set_full = may_set_full ? NeedingFull(family) : std::vector<TableName>(),
         .partitions = std::move(partitions),
         .add = !member,
         .asked_for = asked_for});
  }

  // In this and the next two, `seen` ends the sentence that starts with the table's name.
  std::optional<Problem> FindHidingRoot(const TableFacts& table) const {
    const TableFacts* top = ours_.via_root && !managed_ ? ours_.Top(table, tree_) : nullptr;
    if (top == nullptr || top == &table) return std::nullopt;
    return Problem{kTableRefused,
                   fmt::format("is a partition, whose changes the publication {0} sends as those "
                               "of {1}. Include {1} instead, or use another publication.",
                               ours_.name, top->name.ToString())};
  }

  std::optional<Problem> FindObstacle(const PartitionTree& family) const {
    if (std::string reason = WhyUnfit(family); !reason.empty()) {
      return Problem{kTableRefused, std::move(reason)};
    }
    if (std::optional<Problem> conflict = FindConflict(family)) return conflict;
    const TableFacts& table = *family.front();
    std::vector<std::string> faults;
    std::vector<Fix> fixes;
    const bool unpublished = !managed_ && !IsMember(table);
    // Published without an identity, a table refuses the application's updates.
    if (unpublished || pipeline_.tables.identity != IdentityPolicy::kSetFull) {
      for (const TableName& name : NeedingFull(family))
        fixes.push_back(Sql(SetFullStatement(name)));
    }
    if (!fixes.empty()) faults.emplace_back("does not log its old rows");
    if (unpublished) {
      faults.emplace_back("is not in the publication");
      fixes.push_back(Sql(AddTableStatement(ours_.name, table.name)));
    }
    if (faults.empty()) return std::nullopt;
    return Problem{kTableRefused, Join(faults, ", and "),
                   ForSession(catalog_.server, std::move(fixes))};
  }

  // A publication, ours or another, under which the table as we need it could not be written to.
  std::optional<Problem> FindConflict(const PartitionTree& family) const {
    for (const TableFacts* part : family) {
      const bool set_full = NeedsFull(*part, *family.front());
      std::vector<const PublicationFacts*> publications{&ours_};
      for (const PublicationFacts& other : catalog_.other_publications) {
        if (set_full && other.Top(*part, tree_) != nullptr) publications.push_back(&other);
      }
      for (const PublicationFacts* publication : publications) {
        const std::string why = WhyWritesFail(*publication, *part, tree_,
                                              set_full || part->full_identity, checks_generated_);
        if (why.empty() || !publication->updates_or_deletes) continue;
        return Conflict(*family.front(), set_full,
                        fmt::format("the publication {} {}", publication->name, why));
      }
    }
    return std::nullopt;
  }

  Problem Conflict(const TableFacts& table, bool set_full, const std::string& why) const {
    const bool key_would_do =
        set_full && table.key_identity && pipeline_.tables.identity != IdentityPolicy::kKeyOnly;
    return {kPublicationConflict,
            fmt::format("would refuse the application's UPDATE and DELETE {}, because {}.{}",
                        set_full ? "under REPLICA IDENTITY FULL" : "while it is published", why,
                        key_would_do ? " tables.replicaIdentity: KeyOnly does without FULL." : "")};
  }

  // What no statement of ours can repair. Empty if there is nothing.
  std::string WhyUnfit(const PartitionTree& family) const {
    const TableFacts& table = *family.front();
    for (const TableFacts* part : family) {
      if (part->obstacle.empty()) continue;
      if (part == &table) return part->obstacle + ".";
      return fmt::format("has a partition, {}, that {}.", part->name.ToString(), part->obstacle);
    }
    if (!table.partitioned) return "";
    if (publishes_ && !catalog_.server.Has("pg_publication.pubviaroot")) {
      return "is partitioned, which needs PostgreSQL 13; exclude it and include its partitions.";
    }
    if (!ours_.via_root) {
      return "is partitioned, and the publication lacks publish_via_partition_root = true.";
    }
    if (!table.has_primary_key && (managed_ || !IsMember(table))) {
      return fmt::format(
          "is partitioned and has no primary key, or a deferrable one, so UPDATE would {} on each "
          "new partition.",
          publishes_ ? "fail" : "go unseen");
    }
    return "";
  }

  void Refuse(const TableFacts& table, Problem problem) {
    problem.seen = fmt::format("{} {}", table.name.ToString(), problem.seen);
    Refusal refusal{"table " + table.name.ToString(), std::move(problem)};
    if (!refusal.problem.fixes.empty()) {
      refusal.step = {
          .oid = table.oid, .name = table.name, .add = !IsMember(table), .asked_for = true};
    }
    plan_.refusals.push_back(std::move(refusal));
  }

  bool NeedsFull(const TableFacts& part, const TableFacts& root) const {
    if (part.full_identity || !part.obstacle.empty()) return false;
    if (pipeline_.tables.identity != IdentityPolicy::kKeyOnly || !part.key_identity) return true;
    // A delete must have the columns of a rule's key and of its filter too.
    const TableRule* rule = FindRule(pipeline_.tables.rules, root.name);
    if (rule != nullptr && rule->needs_old_rows()) return true;
    // What is left of a key without its generated columns fits several rows.
    return std::ranges::any_of(UnsentColumns(ours_, part), [](const ColumnFacts* column) {
      return column->in_identity_index && column->kind != ColumnFacts::Kind::kOrdinary;
    });
  }

  std::vector<TableName> NeedingFull(const PartitionTree& family) const {
    std::vector<TableName> names;
    for (const TableFacts* part : family) {
      if (NeedsFull(*part, *family.front())) names.push_back(part->name);
    }
    return names;
  }

  bool ClaimTopic(const TableFacts& table, bool required) {
    const std::optional<TableName> rival = topics_.Claim(table.name);
    if (!rival) return true;
    const TableName& holder = *rival;
    const std::string problem = fmt::format("would share the topic {} with {}.",
                                            TopicFor(pipeline_, holder), holder.ToString());
    if (required) {
      Refuse(table, {kTopicCollision, problem});
    } else {
      LeaveOut(table, problem);
    }
    return false;
  }

  void LeaveOut(const TableFacts& table, std::string_view why) {
    plan_.warnings.push_back(fmt::format("{} is left out: it {}", table.name.ToString(), why));
  }

  bool IsSafeToPublish(const PartitionTree& family, bool set_full) const {
    return std::ranges::all_of(family, [&](const TableFacts* part) {
      const bool full = set_full || part->full_identity;
      return part->obstacle.empty() &&
             WhyWritesFail(ours_, *part, tree_, full, checks_generated_ && publishes_).empty();
    });
  }

  bool IsMember(const TableFacts& table) const { return ours_.members.contains(table.oid); }

  bool IsAskedFor(const TableFacts& table) const {
    return (accepted_ && accepted_->Excludes(table.name)) ||
           std::ranges::any_of(new_patterns_,
                               [&](auto* pattern) { return pattern->Matches(table.name); });
  }

  template <typename Test>
  bool AnyAncestor(const TableFacts& table, const Test& test) const {
    const TableFacts* parent = tree_.Find(table.parent);
    return parent != nullptr && (test(*parent) || AnyAncestor(*parent, test));
  }

  const Pipeline& pipeline_;
  const TableSelection& selection_;
  bool publishes_;
  bool managed_;
  bool checks_generated_;
  const Catalog& catalog_;
  const PublicationFacts ours_;
  const TableTree tree_;
  const std::optional<TableSelection>& accepted_;
  std::vector<const TablePattern*> new_patterns_;
  std::vector<const TableFacts*> attached_;  // Members that have a selected ancestor.
  std::set<Oid> captured_;
  TopicClaims topics_{pipeline_};
  PublicationPlan plan_;
};

}  // namespace

bool ChoosesTables(const SourceSpec& source, const Catalog& catalog) {
  if (!UsesPublication(source)) return true;
  return source.publication.manage && (!catalog.publication || catalog.publication->owned);
}

PublicationPlan DraftPublication(const Pipeline& pipeline, const Catalog& catalog,
                                 const std::optional<TableSelection>& accepted) {
  return Planner(pipeline, catalog, accepted).Plan();
}

PublicationPlan PlanPublication(const Pipeline& pipeline, const Catalog& catalog,
                                const std::optional<TableSelection>& accepted) {
  PublicationPlan plan = DraftPublication(pipeline, catalog, accepted);
  Checklist list;
  for (const Refusal& refusal : plan.refusals) list.Fail(refusal.subject, refusal.problem);
  list.ThrowIfFailed();
  return plan;
}

}  // namespace vastcdc::db
