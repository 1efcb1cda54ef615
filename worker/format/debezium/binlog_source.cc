#include "worker/format/debezium/binlog_source.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "worker/model/json_text.h"

namespace vastcdc::debezium {
namespace {

// A MySQL source's token starts as in "binlog.000002:4902 server=1".
BinlogPlace PlaceOfToken(std::string_view token) {
  token = token.substr(0, token.find(" server="));
  const std::size_t colon = token.rfind(':');
  if (colon == token.npos) return {};
  return {token.substr(0, colon), ParseInteger<std::uint64_t>(token.substr(colon + 1)).value_or(0)};
}

BinlogPlace PlaceOfStatement(const SourceInfo& source) {
  const std::uint64_t sequence = source.statement ? source.statement->start : source.commit_start;
  return {source.binlog.file, sequence - source.binlog.file_start};
}

BinlogPlace PlaceOfChange(const Change& change, const SourceInfo& source) {
  // The rows of an XA transaction can be in an earlier file than its commit.
  if (change.operation == Operation::kTruncate || change.log_position < source.binlog.file_start ||
      change.log_position == 0) {
    return PlaceOfStatement(source);
  }
  return {source.binlog.file, change.log_position - source.binlog.file_start};
}

}  // namespace

BinlogPlace BinlogPlaceOf(const Change& change, const ChangeContext& context) {
  const SourceInfo& source = context.source;
  return source.binlog.file.empty() ? PlaceOfToken(context.token) : PlaceOfChange(change, source);
}

void AppendBinlogMembers(std::string& out, const Change& change, std::uint64_t row,
                         const ChangeContext& context) {
  const SourceInfo& source = context.source;
  const BinlogPlace place = BinlogPlaceOf(change, context);
  AppendNumber(out += R"(,"server_id":)", source.binlog.server_id);
  out += R"(,"gtid":)";
  source.binlog.gtid.empty() ? void(out += "null") : AppendJsonString(out, source.binlog.gtid);
  AppendJsonString(out += R"(,"file":)", place.file);
  AppendNumber(out += R"(,"pos":)", place.position);
  AppendNumber(out += R"(,"row":)", row);
  out += R"(,"thread":)";
  if (source.statement && change.operation != Operation::kTruncate) {
    AppendNumber(out, source.statement->thread_id);
  } else {
    out += "null";
  }
  out += R"(,"query":null)";
}

void AppendBinlogTransactionId(std::string& out, const SourceInfo& source) {
  if (!source.binlog.gtid.empty()) return AppendJsonString(out, source.binlog.gtid);
  const BinlogPlace begin = PlaceOfStatement(source);
  AppendJsonString(out, fmt::format("file={},pos={}", begin.file, begin.position));
}

}  // namespace vastcdc::debezium
