#include "worker/source/mysql/stream/statement_reader.h"

#include "common/base/text.h"
#include "worker/source/mysql/decoding/fields.h"
#include "worker/source/mysql/schema/live_catalog.h"

namespace vastcdc::mysql {

StatementReader StatementReader::For(const Database& database) {
  const Server& server = *database.server;
  return {{.is_mariadb = server.is_mariadb(),
           .lowers_names = server.Setting("lower_case_table_names") == "1"},
          ReadCharsetNames(*database.session)};
}

bool StatementReader::HasStatement(const Event& event) {
  using enum EventType;
  return event.type == kQuery || event.type == kCompressedQuery || event.type == kExecuteLoadQuery;
}

Statement StatementReader::Read(const Event& event) {
  const QueryEvent query = ParseQuery(event, scratch_);
  if (query.sql == "BEGIN") return {query.sql};
  Require(IsUtf8(query.database), "a database whose name is no UTF-8");
  Statement statement{query.sql, std::string(query.database),
                      charset_names_[query.server_collation], dialect_};
  statement.dialect.sql_mode = query.sql_mode;
  // In GBK, the second byte of a character can be a backslash or a backtick.
  const std::string& charset = charset_names_[query.client_collation];
  if (IsSupportedCharset(charset)) {
    statement.sql = charsets_.From(charset).Convert(query.sql).value_or(query.sql);
  }
  return statement;
}

}  // namespace vastcdc::mysql
