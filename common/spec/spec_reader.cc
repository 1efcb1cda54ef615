#include "common/spec/spec_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/text.h"
#include "common/spec/cron_schedule.h"
#include "common/spec/engine_fields.h"
#include "common/spec/format_reader.h"
#include "common/spec/names.h"
#include "common/spec/rule_reader.h"
#include "common/spec/sasl_reader.h"
#include "common/spec/schema_map.h"
#include "common/spec/secret_reader.h"
#include "common/spec/subscription_fields.h"
#include "common/spec/subscriptions.h"

namespace vastcdc {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxPublicationBytes = 63;

// The number at the front of `text`, times the unit that follows it. The schema has checked both.
std::optional<std::uint64_t> Scaled(const std::string& text,
                                    const std::map<std::string, std::uint64_t>& units) {
  const std::size_t digits = std::min(text.find_first_not_of("-0123456789"), text.size());
  const auto number = ParseInteger<std::uint64_t>(text.substr(0, digits));
  std::uint64_t product = 0;
  if (!number || __builtin_mul_overflow(*number, units.at(text.substr(digits)), &product)) {
    return std::nullopt;
  }
  return product;
}

std::string AsText(const json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Endpoint ReadEndpoint(const json& server, Engine engine) {
  const auto port = server.value<std::uint16_t>("port", engine == Engine::kMysql ? 3306 : 5432);
  return {server["host"], port, server.value("replicationPort", port)};
}

std::vector<std::string> ReadBrokers(const std::vector<std::string>& items) {
  const std::string joined = Join(items, ",");
  const std::vector<std::string_view> parts = Split(joined, ',');
  std::vector<std::string> brokers;
  brokers.reserve(parts.size());
  for (const std::string_view part : parts) brokers.emplace_back(Trim(part));
  return brokers;
}

class SpecReader {
 public:
  explicit SpecReader(std::string derived_name) : derived_name_(std::move(derived_name)) {}

  void Read(const json& spec, Pipeline& pipeline) {
    pipeline.source = ReadSource(spec["source"], "spec.source");
    ReadMessages(spec, pipeline);
    pipeline.dead_letters = spec["onBadRow"] == "DeadLetter";
    pipeline.checkpoint_interval =
        Duration(*Scaled(spec["checkpoint"]["interval"], {{"ms", 1}, {"s", 1000}, {"m", 60000}}));
    if (spec.contains("request")) pipeline.request = ReadRequest(spec["request"]);
    CheckVerifySchedule(spec, problems_);
    pipeline.paused = spec["paused"];
    pipeline.log_level = spec["worker"]["logLevel"];
    pipeline.spill_limit = ReadSize(spec["worker"]["spillLimit"], "spec.worker.spillLimit");
    // Each would repeat what is wrong with the fields that it takes over.
    if (problems_.empty()) ReadSubscriptions(spec, pipeline);
    Require(!problems_.empty() || !pipeline.kafka.schema_registry || pipeline.kafka.debezium.avro ||
                std::ranges::any_of(pipeline.subscriptions,
                                    [](const Pipeline& one) { return one.kafka.debezium.avro; }),
            "spec.kafka.schemaRegistry",
            "has no effect without Avro. Set kafka.debezium.encoding to Avro, or remove it.");
  }

  Pipeline ReadNext(const json& source, const Pipeline& today) {
    Pipeline next = today;
    next.source = ReadSource(source, "spec.nextSource");
    next.source.start_at = {};  // On the way back, it would be that of the first start.
    Require(next.source.address != today.source.address, "spec.nextSource",
            "names the same database as source. Name another, or remove it.");
    Require(today.request.action != RequestSpec::Action::kHandover ||
                today.source.engine != Engine::kMysql || today.source.endpoints.size() == 1,
            "spec.source.standbys",
            "must be left out for a Handover, since nothing tells a read-only primary from its "
            "replicas. Name the primary in host.");
    return next;
  }

  std::vector<FieldProblem> TakeProblems() { return std::move(problems_); }

 private:
  // The fields that each subscription has its own of.
  void ReadMessages(const json& spec, Pipeline& pipeline) {
    pipeline.tables = ReadTables(spec["tables"]);
    KafkaSpec& kafka = pipeline.kafka = ReadKafka(spec["kafka"]);
    ReadFormat(spec["kafka"], pipeline, problems_);
    // A cluster's name is in the transactional id, and not in the topics.
    if (!TopicsNameThePipeline(pipeline) ||
        kafka.transactional_id != DerivedName("", pipeline.kube_namespace, pipeline.name)) {
      kafka.origin = kafka.transactional_id;
    }
    pipeline.time_zone = spec["timeZone"];

    const json& snapshot = spec["snapshot"];
    pipeline.snapshot.initial = snapshot["mode"] == "Initial";
    if (snapshot.contains("maxRowsPerSecond")) {
      pipeline.snapshot.max_rows_per_second = snapshot["maxRowsPerSecond"].get<int>();
    }
    pipeline.snapshot.parallelism = snapshot.value("parallelism", pipeline.snapshot.parallelism);
    if (snapshot.contains("repair")) pipeline.snapshot.repair = ReadOperations(snapshot["repair"]);
  }

  void ReadSubscriptions(const json& spec, Pipeline& pipeline) {
    const auto top = std::make_shared<const TablesSpec>(pipeline.tables);
    std::vector<Pipeline> all;
    std::set<std::string> names{kDefaultSubscription};
    for (const json& item : spec.value("subscriptions", json::array())) {
      const std::string path = fmt::format("spec.subscriptions[{}]", all.size());
      Require(names.insert(item["name"]).second, path + ".name",
              "is taken by another subscription, or is `default`, which is the top level's. Choose "
              "another.");
      const json own = SpecOfSubscription(spec, item, pipeline);
      Pipeline& one = all.emplace_back(pipeline);
      one.request = {};
      one.subscription = {item["name"], item["paused"], item["onError"] == "Suspend",
                          ShortDigest(own.dump()) | 1U, top};
      const std::size_t earlier = problems_.size();
      ReadMessages(own, one);
      for (FieldProblem& problem : std::span(problems_).subspan(earlier)) {
        problem.path.replace(0, std::string_view("spec").size(), path);
      }
    }
    pipeline.subscriptions = std::move(all);
    pipeline.subscription.paused = !spec.value("defaultSubscription", true);
    Require(!SubscriptionsOf(pipeline).empty(), "spec.defaultSubscription",
            "leaves the pipeline without any topic. Remove it, or add spec.subscriptions.");
    try {
      std::ignore = SubscriptionsNamed(pipeline, pipeline.request.subscription);
    } catch (const Error& error) {
      problems_.push_back({"spec.request.subscription", std::string(error.message())});
    }
  }

  SourceSpec ReadSource(const json& source, const std::string& path) {
    const Engine engine =
        source.value("engine", "") == "mysql" ? Engine::kMysql : Engine::kPostgres;
    SourceSpec read{.endpoints = {ReadEndpoint(source, engine)},
                    .database = source.value("database", ""),
                    .user = source["user"],
                    .password = ReadSecretRef(source, path, "password"),
                    .encoding = source.value("encoding", ""),
                    .tls_mode = source["tls"].value(
                        "mode", source["tls"].contains("ca") ? "verify-full" : "prefer"),
                    .tls = ReadTls(source["tls"], path + ".tls"),
                    .plugin = source["plugin"],
                    .resync_after_ddl = source.value("resyncAfterDdl", true),
                    .publication = {source["publication"].value("name", derived_name_),
                                    source["publication"]["manage"]},
                    .slot = ReadSlot(source["slot"], path + ".slot"),
                    .engine = engine};
    ReadEngineFields(source, path, read, problems_);
    for (const json& standby : source.value("standbys", json::array())) {
      read.endpoints.push_back(ReadEndpoint(standby, engine));
    }
    for (std::size_t i = 0; i < read.endpoints.size(); ++i) {
      // An IPv6 address has at least two colons.
      Require(Split(read.endpoints[i].host, ':').size() != 2,
              i == 0 ? path + ".host" : fmt::format("{}.standbys[{}].host", path, i - 1),
              "must not hold a port. Move it to `port`.");
    }
    Require(read.tls.ca || !read.tls_mode.starts_with("verify"), path + ".tls.ca",
            "is required when the mode is verify-ca or verify-full.");
    Require(read.publication.name.size() <= kMaxPublicationBytes, path + ".publication.name",
            "must be at most 63 bytes.");
    read.schemas = source.value("schemas", read.schemas);
    std::set<std::string> schemas;
    for (const auto& [name, schema] : read.schemas) {
      Require(schemas.insert(schema).second, fmt::format("{}.schemas.{}", path, name),
              "names the same schema as another entry. Give each a schema of its own.");
    }
    read.address = fmt::format("{}:{}{}{}", read.endpoints[0].host, read.endpoints[0].port,
                               read.database.empty() ? "" : "/", read.database);
    return read;
  }

  SlotSpec ReadSlot(const json& slot, const std::string& path) {
    SlotSpec read{.name = slot.value("name", derived_name_),
                  .manage = slot["manage"],
                  .wal_warning = ReadSize(slot["walWarning"], path + ".walWarning")};
    if (slot.contains("onLoss")) read.on_loss = ReadOnLoss(slot["onLoss"]);
    if (slot.contains("walLimit")) {
      read.wal_limit = ReadSize(slot["walLimit"], path + ".walLimit");
      Require(read.manage, path + ".walLimit",
              "would drop a slot that is not managed. Remove it, or set manage to true.");
    }
    return read;
  }

  TablesSpec ReadTables(const json& tables) {
    const json& identity = tables["replicaIdentity"];
    const auto mask_key = ReadSecretRef(tables, "spec.tables", "maskKey");
    return {
        .selection = {ReadPatterns(tables, "spec.tables", "include"),
                      ReadPatterns(tables, "spec.tables", "exclude")},
        .include_new = tables["onNew"] == "Include",
        .identity = identity == "SetFull"   ? IdentityPolicy::kSetFull
                    : identity == "KeyOnly" ? IdentityPolicy::kKeyOnly
                                            : IdentityPolicy::kCheck,
        .rules = ReadRules(tables.value("rules", json::array()), mask_key.has_value(), problems_),
        .mask_key = mask_key};
  }

  static OnLoss ReadOnLoss(const json& policy) {
    if (policy == "Resync") return OnLoss::kResync;
    return policy == "Continue" ? OnLoss::kContinue : OnLoss::kStop;
  }

  RequestSpec ReadRequest(const json& request) {
    RequestSpec read{.id = request["id"],
                     .tables = ReadPatterns(request, "spec.request", "tables")};
    if (request["action"] == "Snapshot") read.action = RequestSpec::Action::kSnapshot;
    if (request["action"] == "Resync") read.action = RequestSpec::Action::kResync;
    if (request["action"] == "Handover") read.action = RequestSpec::Action::kHandover;
    Require(read.tables.empty() || read.action != RequestSpec::Action::kHandover,
            "spec.request.tables", "must be left out, since a Handover concerns the whole stream.");
    Require(read.tables.empty() || read.action != RequestSpec::Action::kReset,
            "spec.request.tables", "must be left out, since a Reset concerns the whole stream.");
    read.subscription = request.value("subscription", "");
    const bool is_snapshot = read.action == RequestSpec::Action::kSnapshot;
    Require(read.subscription.empty() || is_snapshot || read.action == RequestSpec::Action::kResync,
            "spec.request.subscription",
            "must be left out, since this action concerns the whole stream.");
    read.where = ReadWhere(request.value("where", json::array()), "spec.request.where", problems_);
    Require(read.where.empty() || is_snapshot, "spec.request.where", "is only for a Snapshot.");
    return read;
  }

  std::vector<TablePattern> ReadPatterns(const json& parent, const char* path, const char* name) {
    std::vector<TablePattern> patterns;
    const json texts = parent.value(name, json::array());
    patterns.reserve(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      patterns.push_back(ReadPattern(texts[i], fmt::format("{}.{}[{}]", path, name, i), problems_));
    }
    return patterns;
  }

  KafkaSpec ReadKafka(const json& kafka) {
    KafkaSpec read{
        .brokers = ReadBrokers(kafka["brokers"]),
        .topic = kafka["topic"],
        .create_topics = kafka["createTopics"],
        .partitions = kafka["partitions"],
        .state_topic = kafka.value("stateTopic", derived_name_ + "-state"),
        .transactional_id = kafka.value("transactionalId", derived_name_),
        .dead_letter_topic = kafka.value("deadLetterTopic", derived_name_ + "-dead-letters"),
        .schema_change_topic = kafka.value("schemaChangeTopic", ""),
        .exactly_once = kafka["delivery"] == "ExactlyOnce",
        .compression = kafka["compression"],
        .max_message_bytes = kafka["maxMessageBytes"]};
    if (kafka.contains("tls")) read.tls = ReadTls(kafka["tls"], "spec.kafka.tls");
    if (kafka.contains("sasl")) read.sasl = ReadSasl(kafka["sasl"], problems_);
    if (kafka.contains("replicationFactor")) {
      read.replication_factor = kafka["replicationFactor"].get<int>();
    }
    if (kafka.contains("schemaRegistry"))
      read.schema_registry = ReadRegistry(kafka["schemaRegistry"]);
    const json properties = kafka.value("properties", json::object());
    for (const auto& [name, value] : properties.items()) read.properties[name] = AsText(value);
    Require(read.state_topic != read.topic && read.state_topic != read.dead_letter_topic,
            "spec.kafka.stateTopic", "must be a topic of its own, since it is compacted.");
    const std::string& changes = read.schema_change_topic;
    Require(
        changes != read.topic && changes != read.state_topic && changes != read.dead_letter_topic,
        "spec.kafka.schemaChangeTopic", "must be a topic of its own.");
    return read;
  }

  SchemaRegistrySpec ReadRegistry(const json& registry) {
    const std::string path = "spec.kafka.schemaRegistry";
    const std::string url = registry["url"];
    Require(registry.contains("user") == registry.contains("password"), path,
            "needs both user and password, or neither.");
    Require(!registry.contains("tls") || url.starts_with("https://"), path + ".tls",
            "has no effect with an http address. Use https, or remove it.");
    return {url.substr(0, url.find_last_not_of('/') + 1), registry.value("user", ""),
            ReadSecretRef(registry, path, "password"),
            ReadTls(registry.value("tls", json::object()), path + ".tls")};
  }

  TlsSpec ReadTls(const json& tls, const std::string& path) {
    Require(tls.contains("cert") == tls.contains("key"), path,
            "needs both cert and key, or neither.");
    return {ReadSecretRef(tls, path, "ca"), ReadSecretRef(tls, path, "cert"),
            ReadSecretRef(tls, path, "key")};
  }

  std::uint64_t ReadSize(const json& size, const std::string& path) {
    static const std::map<std::string, std::uint64_t> units{{"", 1},
                                                            {"k", 1'000},
                                                            {"M", 1'000'000},
                                                            {"G", 1'000'000'000},
                                                            {"T", 1'000'000'000'000},
                                                            {"Ki", 1ULL << 10U},
                                                            {"Mi", 1ULL << 20U},
                                                            {"Gi", 1ULL << 30U},
                                                            {"Ti", 1ULL << 40U}};
    const std::uint64_t bytes = Scaled(AsText(size), units).value_or(0);
    Require(bytes > 0, path, "must be a size above zero, such as 10Gi.");
    return bytes;
  }

  void Require(bool holds, const std::string& path, const char* text) {
    if (!holds) problems_.push_back({path, text});
  }

  std::string derived_name_;
  std::vector<FieldProblem> problems_;
};

void FitToSource(Pipeline& pipeline) {
  ApplySchemaMap(pipeline);
  for (const char* own : {"mysql.*", "sys.*", "information_schema.*", "performance_schema.*"}) {
    if (pipeline.source.engine != Engine::kMysql) break;
    pipeline.tables.selection.exclude.push_back(TablePattern::Parse(own).value());
  }
  const auto top = std::make_shared<const TablesSpec>(pipeline.tables);
  for (Pipeline& one : pipeline.subscriptions) {
    one.source = pipeline.source;
    one.subscription.top = top;
    ApplySchemaMap(one);
  }
}

}  // namespace

std::vector<FieldProblem> ReadSpec(const json& spec, const std::string& cluster_name,
                                   Pipeline& pipeline) {
  SpecReader reader(DerivedName(cluster_name, pipeline.kube_namespace, pipeline.name));
  reader.Read(spec, pipeline);
  if (spec.contains("nextSource")) {
    Pipeline next = reader.ReadNext(spec["nextSource"], pipeline);
    FitToSource(next);
    pipeline.next = std::make_shared<const Pipeline>(std::move(next));
  }
  FitToSource(pipeline);
  return reader.TakeProblems();
}

}  // namespace vastcdc
