#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "common/spec/canal_spec.h"
#include "common/spec/debezium_spec.h"
#include "common/spec/sasl_spec.h"
#include "common/spec/secret.h"
#include "common/spec/table_pattern.h"
#include "common/spec/table_rule.h"

// A CdcPipeline, checked and with its defaults and derived names. The CRD describes each field.
namespace vastcdc {

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  std::uint16_t replication_port = 0;
};

struct TlsSpec {
  std::optional<SecretRef> ca;
  std::optional<SecretRef> cert;
  std::optional<SecretRef> key;
};

struct PublicationSpec {
  std::string name;
  bool manage = false;
};

enum class OnLoss { kStop, kResync, kContinue };

struct SlotSpec {
  std::string name;
  bool manage = false;
  std::optional<OnLoss> on_loss;  // If unset, it depends on the gap.
  std::uint64_t wal_warning = 0;
  std::optional<std::uint64_t> wal_limit;
};

enum class Engine { kPostgres, kMysql };

// One of the three is set, or none for the end of the log.
struct StartAt {
  std::string gtid;
  std::string file;
  std::uint64_t position = 0;  // In `file`.
  std::optional<WallTime> time;
};

struct SourceSpec {
  std::vector<Endpoint> endpoints;  // The host, then its standbys.
  std::string database;
  std::string user;
  std::optional<SecretRef> password;
  std::string encoding;
  std::string tls_mode;
  TlsSpec tls;
  std::string plugin;
  bool resync_after_ddl = true;
  PublicationSpec publication;
  SlotSpec slot;
  Engine engine = Engine::kPostgres;
  std::uint32_t server_id = 0;  // This and the next: for kMysql.
  StartAt start_at;
  // By the name that the manifest and the messages use, the schema or database on this server.
  std::map<std::string, std::string> schemas;
  std::string address;  // Such as "db:5432/shop". It tells `source` from `nextSource`.
};

enum class IdentityPolicy { kCheck, kSetFull, kKeyOnly };

struct TablesSpec {
  TableSelection selection;
  bool include_new = false;
  IdentityPolicy identity = IdentityPolicy::kCheck;
  std::vector<TableRule> rules;
  std::optional<SecretRef> mask_key;
};

enum class MessageFormat { kCanal, kDebezium, kWal2json };

struct Wal2jsonSpec {
  int format_version = 2;
  bool include_transaction = false;
  bool include_xids = false;
  bool include_timestamp = false;
  bool include_lsn = false;
  bool include_pk = false;
  bool include_types = true;
  bool numbers_as_strings = false;

  // Whether messages speak of whole transactions, and so need one partition for all tables.
  [[nodiscard]] bool frames_transactions() const {
    return format_version == 1 || include_transaction;
  }
};

struct SchemaRegistrySpec {
  std::string url;
  std::string user;
  std::optional<SecretRef> password;
  TlsSpec tls;
};

struct KafkaSpec {
  std::vector<std::string> brokers;
  std::optional<TlsSpec> tls;
  std::optional<SaslSpec> sasl;
  std::string topic;
  bool create_topics = false;
  int partitions = 0;
  std::optional<int> replication_factor;
  std::string state_topic;
  std::string transactional_id;
  std::string dead_letter_topic;
  std::string schema_change_topic;  // Empty for none.
  // Marks our records in topics that other pipelines may share. Empty if the topics' names do that.
  std::string origin;
  bool exactly_once = false;
  std::string compression;
  std::size_t max_message_bytes = 0;
  std::map<std::string, std::string> properties;
  MessageFormat format = MessageFormat::kCanal;
  CanalSpec canal;
  DebeziumSpec debezium;
  Wal2jsonSpec wal2json;
  std::optional<SchemaRegistrySpec> schema_registry;
};

struct SnapshotSpec {
  bool initial = false;
  std::optional<std::uint64_t> max_rows_per_second;
  int parallelism = 2;
  TableRule::Operations repair{TableRule::Operation::kInsert, TableRule::Operation::kUpdate,
                               TableRule::Operation::kDelete};
};

struct RequestSpec {
  enum class Action { kSnapshot, kResync, kReset, kHandover };

  std::string id;  // Empty if there is none.
  Action action = Action::kReset;
  std::vector<TablePattern> tables;  // Empty means all.
  std::string subscription;          // Likewise.
  Where where;

  [[nodiscard]] bool is_narrowed() const {
    return !tables.empty() || !subscription.empty() || !where.empty();
  }
};

// The name of the subscription that a manifest's top level describes.
inline constexpr const char* kDefaultSubscription = "default";

struct SubscriptionSpec {
  std::string name = kDefaultSubscription;
  bool paused = false;                    // For `default`, that it is turned off.
  bool suspends = false;                  // On an error.
  std::uint32_t digest = 0;               // Of the fields that say what it gets.
  std::shared_ptr<const TablesSpec> top;  // What it narrows. Null for `default`.

  [[nodiscard]] bool is_default() const { return top == nullptr; }
};

struct Pipeline {
  std::string kube_namespace;
  std::string name;
  std::string uid;  // Empty unless the manifest came from a cluster.

  SourceSpec source;
  TablesSpec tables;
  SnapshotSpec snapshot;
  KafkaSpec kafka;
  std::string time_zone;
  bool dead_letters = false;
  Duration checkpoint_interval{};
  RequestSpec request;
  bool paused = false;
  std::string log_level;
  std::uint64_t spill_limit = 0;
  // The same pipeline with nextSource for its source. Null if the manifest has none.
  std::shared_ptr<const Pipeline> next;

  // Each subscription is the pipeline as its consumers see it, with its own tables, topics and
  // messages. The top level is `default`, and it alone lists the others.
  SubscriptionSpec subscription;
  std::vector<Pipeline> subscriptions;
};

// Every secret that the pipeline refers to.
[[nodiscard]] std::vector<SecretRef> SecretRefs(const Pipeline& pipeline);

}  // namespace vastcdc
