#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/wait_context.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/db/postgres/client/catalog_cache.h"
#include "common/db/postgres/client/connection.h"
#include "common/db/postgres/client/login_gate.h"
#include "common/db/postgres/client/server.h"
#include "common/db/postgres/names.h"
#include "common/db/transcoder.h"
#include "common/spec/pipeline.h"

namespace vastcdc::db {

// How long a statement of ours may wait for a lock. The application queues behind it meanwhile.
inline constexpr Duration kLockTimeout = 500ms;

// A SQL session on the source's primary, for one thread at a time. All text is UTF-8.
class Database {
 public:
  // Reads the secrets, and tries the host and then each standby until it finds the primary.
  [[nodiscard]] static Database Open(const SourceSpec& source, const SecretReader& secrets,
                                     LoginGate& gate, const WaitContext& wait);

  // Another session on the same server. From any thread.
  [[nodiscard]] Database OpenAnother() const { return OpenAnother(wait_); }
  [[nodiscard]] Database OpenAnother(const WaitContext& wait) const;
  // A replication connection to the same server, whose values come in the forms that we parse.
  [[nodiscard]] std::unique_ptr<Connection> OpenReplication() const;

  // The server cancels a statement shortly before `timeout`, so that none is left running.
  Rows Query(const std::string& sql, const std::vector<std::string>& parameters = {},
             Duration timeout = 30s);
  // The same, for an answer that depends on the catalog alone and may come from its cache.
  Rows QueryCatalog(const std::string& sql, const std::vector<std::string>& parameters = {});
  // The first column of the first row.
  std::string QueryValue(const std::string& sql, const std::vector<std::string>& parameters = {});
  // For the users' own rows. Neither `sql` nor the values are converted; see raw_encoding.
  void ForEachRawRow(const std::string& sql, Duration timeout, const RowHandler& handler);
  // The same for the next rows of a cursor.
  void Fetch(const std::string& cursor, std::size_t count, Duration timeout,
             const RowHandler& handler);
  // From now on, values come in the forms that a replication connection gives.
  void UseStreamForms();
  // Within a transaction: runs quick statements that wait for locks, and soon gives up with
  // DatabaseBusy.
  void Lock(const std::string& sql);
  // It is kLockTimeout at first. openGauss lets only administrators set one, so there is none.
  void SetLockTimeout(Duration timeout);

  [[nodiscard]] CatalogCache& catalog_cache() { return catalog_cache_; }
  [[nodiscard]] bool busy() const { return connection_->busy(); }
  [[nodiscard]] const Server& server() const { return server_; }
  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }
  [[nodiscard]] const WaitContext& wait() const { return wait_; }
  // The character set that text arrives in if the server cannot convert it, or else empty.
  [[nodiscard]] const std::string& raw_encoding() const { return raw_encoding_; }
  // From UTF-8 to what the server expects. Query does this by itself.
  [[nodiscard]] std::string Encode(const std::string& text);

 private:
  Database(ConnectRequest request, std::uint16_t replication_port, const std::string& encoding,
           WaitContext wait);

  void RequirePrimary();
  void SetStatementTimeout(Duration timeout);
  void Set(const std::map<std::string, std::string>& settings);

  ConnectRequest request_;
  std::uint16_t replication_port_;
  WaitContext wait_;
  std::unique_ptr<Connection> connection_;
  Server server_;
  Capabilities capabilities_;
  CatalogCache catalog_cache_;
  Duration statement_timeout_{};
  std::string raw_encoding_;
  std::unique_ptr<Transcoder> encoder_;
  std::unique_ptr<Transcoder> decoder_;
};

}  // namespace vastcdc::db
