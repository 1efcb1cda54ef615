#include <array>
#include <nlohmann/json.hpp>

#include "common/base/bytes.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/support/fake_catalog.h"
#include "tests/unit/support/fake_names.h"
#include "worker/format/canal/canal_format.h"
#include "worker/format/canal/canal_value.h"
#include "worker/format/dead_letter.h"
#include "worker/model/value_text.h"
#include "worker/source/postgres/decoding/transaction_assembler.h"
#include "worker/source/postgres/stream/heartbeat.h"

namespace vastcdc::fuzz {
namespace {

// With lengths in its place, a mutation that resizes one frame would spoil all that follow.
constexpr std::string_view kSeparator = "\n--\n";

std::string_view TakeFrame(std::string_view& input) {
  const std::string_view frame = input.substr(0, input.find(kSeparator));
  input.remove_prefix(std::min(input.size(), frame.size() + kSeparator.size()));
  return frame;
}

void RequireJson(std::string_view text) {
  Require(nlohmann::json::accept(text), "the output is JSON in UTF-8");
}

void EncodeAll(const Batch& batch) {
  const Transaction& transaction = *batch.changes;
  static const auto format = MakeCanalFormat({.time_zone = "America/St_Johns"});
  const auto encoder = format->NewEncoder();
  DeadLetterEncoder dead_letters("dead");
  Position position{.sequence = batch.end.sequence};
  Transaction::Cursor cursor(transaction);
  for (; const Change* change = cursor.Next(); ++position.ordinal) {
    if (change->row_error != RowError::kNone) {
      RequireJson(dead_letters
                      .Encode(change->schema->name, *change, position,
                              ErrorFor(*change, position, batch.end.token), 600)
                      .value);
      continue;
    }
    const auto table = format->Prepare({transaction.schemas()[cursor.schema_index()], "topic"});
    const Record record =
        encoder->Encode(*table, *change, {position, *batch.info, batch.info->committed_at}).front();
    RequireJson(record.value);
    if (record.key) RequireJson(*record.key);
  }
  Require(position.ordinal == transaction.size(), "a transaction gives back all its changes");
}

// A byte of options, then frames.
void Assemble(std::string_view input, std::unique_ptr<postgres::NamedDecoder> decoder) {
  ByteReader reader(input, "the input");
  const auto options = reader.Read<std::uint8_t>();
  const auto option = [&](unsigned bit) { return ((options >> bit) & 1U) != 0; };
  postgres::FakeCatalog catalog;
  catalog.traits = {.signed_tinyint = option(0), .bare_blobs = option(0)};
  // Of the recorded tables, users is in the catalog and most others have been dropped.
  postgres::FakeNames names;
  names.tables[1] = {
      option(4) ? 'f' : 'd',
      {{{"id", true, 23}, "integer"}, {{"note", false, 25}, "text", option(5), true}}};
  // orders can be its partition, from birth or since the transaction of the wal2json seeds.
  names.ancestors[{"public", "users"}] = {{1, {"public", "users"}, 7}};
  if (option(6)) {
    names.ancestors[{"public", "orders"}] = {{2, {"public", "orders"}, 7, 0, option(7) ? 7U : 0U},
                                             {1, {"public", "users"}}};
  }
  postgres::SharedTableVersions versions;
  versions.Set(postgres::TableVersions({{{"public", "users"}, 1, {}, {{"note", {1700, 0x50005}}}},
                                        {{"public", "kinds"}, 3},
                                        {{"public", "用户"}, 4}}));
  postgres::TransactionAssembler assembler({.selection = {{*TablePattern::Parse("p*.*")}, {}},
                                            .key_is_enough = option(1),
                                            .raw_encoding = option(2) ? "GBK" : "",
                                            .spool = {.memory_bytes = option(3) ? 64U : 1U << 20U,
                                                      .file_bytes = 1U << 20U,
                                                      .folder = TempDirectory()},
                                            .has_replace = true},
                                           catalog, {std::move(decoder), &names, &versions});
  Offset end;
  for (std::string_view rest = reader.TakeRest(); !rest.empty();) {
    const std::optional<Batch> batch = assembler.Feed(TakeFrame(rest));
    if (!batch) continue;
    Require(batch->end > std::exchange(end, batch->end), "offsets rise");
    if (batch->info) EncodeAll(*batch);
  }
}

}  // namespace

void Frames(std::string_view input) {
  const postgres::Frame frame = postgres::ParseFrame(input);
  postgres::Heartbeat heartbeat({.position_interval = 1s}, Instant());
  heartbeat.Saw(frame);
  const std::vector<std::string> replies = heartbeat.Tick(Instant() + 1s, true);
  Require(replies.size() == 1, "one status update is due");
  Require(replies[0].substr(replies[0].size() == 65 ? 17 : 9, 8) == std::string(8, '\0'),
          "no frame moves the slot");
  if (const auto* data = std::get_if<postgres::DataFrame>(&frame)) {
    (void)postgres::PgoutputDecoder().Decode(data->message);
  }
}

void Stream(std::string_view input) { Assemble(input, nullptr); }
void Wal2jsonStream(std::string_view input) {
  Assemble(input, postgres::MakeWal2jsonDecoder(/*nan_is_null=*/true));
}
void MppdbStream(std::string_view input) { Assemble(input, postgres::MakeMppdbDecoder()); }

// A type's id and modifier, then a value. It reaches texts that Stream's lengths make rare.
void Values(std::string_view input) {
  static const std::array zones{TimeZone("America/St_Johns"), TimeZone("+14:00")};
  ByteReader reader(input, "the input");
  const auto oid = reader.Read<db::Oid>();
  const auto modifier = static_cast<std::int32_t>(reader.Read<std::uint32_t>());
  const ColumnType type = postgres::FakeCatalog().TypeOf(oid, modifier);
  const std::string_view text = reader.TakeRest();
  if (!FitsType(type, text)) return;
  for (const TimeZone& zone : zones) {
    std::string out;
    AppendCanalValue(out, type, text, zone);
    RequireJson(out);
  }
}

}  // namespace vastcdc::fuzz
