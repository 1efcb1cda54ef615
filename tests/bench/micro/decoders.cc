// From each plugin's frames to checked transactions.

#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/bench/micro/allocations.h"
#include "tests/bench/micro/order_row.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/fake_catalog.h"
#include "tests/unit/support/fake_names.h"
#include "worker/model/json_text.h"
#include "worker/source/postgres/decoding/transaction_assembler.h"

namespace vastcdc::bench {
namespace {

namespace wire = postgres::wire;

constexpr std::int64_t kRowsPerStream = 20'000;
constexpr std::string_view kCommitTime = "2024-03-01 08:00:00.123456+00";

// The messages of a transaction whose commit is at `lsn` and ends a byte later.
struct Messages {
  std::string begin;
  std::string row;
  std::string commit;
};

struct Plugin {
  Messages (*write)(std::uint64_t lsn);
  std::unique_ptr<postgres::NamedDecoder> (*make_decoder)();
};

template <typename Write>
std::string ForEachCell(std::string_view separator, Write write) {
  std::vector<std::string> parts;
  parts.reserve(kOrder.size());
  for (const Cell& cell : kOrder) parts.push_back(write(cell));
  return Join(parts, separator);
}

Messages Pgoutput(std::uint64_t lsn) {
  wire::Cells cells;
  for (const Cell& cell : kOrder) cells.emplace_back(cell.text);
  return {wire::Begin(lsn), wire::Insert(1, cells), wire::Commit(lsn, lsn + 1)};
}

Messages Wal2json(std::uint64_t lsn) {
  const auto object = [&](char action, const std::string& rest) {
    return fmt::format(R"({{"action":"{}","xid":7,"timestamp":"{}","lsn":"{}",{}}})", action,
                       kCommitTime, Lsn(lsn).ToString(), rest);
  };
  const std::string end = fmt::format(R"("nextlsn":"{}")", Lsn(lsn + 1).ToString());
  const std::string columns = ForEachCell(",", [](const Cell& cell) {
    const std::string value = cell.type_name == "boolean" ? "true"
                              : cell.number               ? std::string(cell.text)
                                                          : JsonString(cell.text);
    return fmt::format(R"({{"name":"{}","typeoid":{},"value":{}}})", cell.name, cell.type, value);
  });
  return {object('B', end),
          object('I', fmt::format(R"("schema":"public","table":"orders","columns":[{}])", columns)),
          object('C', end)};
}

Messages MppdbText(std::uint64_t /*lsn*/) {
  const auto literal = [](const Cell& cell) {
    if (cell.type_name == "boolean") return JsonString("true");
    return JsonString(cell.number ? std::string(cell.text) : Quote(cell.text, '\''));
  };
  return {"BEGIN 7",
          fmt::format(R"({{"table_name":"public.orders","op_type":"INSERT","columns_name":[{}],)"
                      R"("columns_type":[{}],"columns_val":[{}],"old_keys_name":[],)"
                      R"("old_keys_type":[],"old_keys_val":[]}})",
                      ForEachCell(",", [](const Cell& cell) { return JsonString(cell.name); }),
                      ForEachCell(",", [](const Cell& cell) { return JsonString(cell.type_name); }),
                      ForEachCell(",", literal)),
          fmt::format("COMMIT 7 (at {}) CSN 9", kCommitTime)};
}

std::vector<std::string> FramesOf(const Plugin& plugin, std::uint64_t lsn, std::int64_t rows,
                                  std::int64_t transactions) {
  std::vector<std::string> frames;
  for (; transactions > 0; --transactions, lsn += 2) {
    const Messages messages = plugin.write(lsn);
    frames.push_back(wire::Data(messages.begin, lsn));
    frames.insert(frames.end(), rows, wire::Data(messages.row, lsn));
    frames.push_back(wire::Data(messages.commit, lsn + 1));
  }
  return frames;
}

std::int64_t SoundRows(postgres::TransactionAssembler& assembler,
                       const std::vector<std::string>& frames) {
  std::uint64_t rows = 0;
  for (const std::string& frame : frames) {
    const auto batch = assembler.Feed(frame);
    if (batch && batch->info && !batch->changes->has_row_error()) {
      rows += batch->changes->size();
    }
  }
  return static_cast<std::int64_t>(rows);
}

void Decode(benchmark::State& state, const Plugin& plugin) {
  const std::int64_t size = state.range(0);
  std::vector<std::string> opening = FramesOf(plugin, 10, size, 2);
  if (plugin.make_decoder == nullptr) {
    opening.insert(opening.begin(), wire::Data(wire::Relation(OrderRelation())));
  }
  const std::vector<std::string> frames = FramesOf(plugin, 100, size, kRowsPerStream / size);
  postgres::FakeCatalog catalog;
  postgres::FakeNames names;
  for (const Cell& cell : kOrder) {
    names.tables[1].columns.push_back(
        {{std::string(cell.name), cell.name == "id", cell.type, cell.modifier},
         std::string(cell.type_name)});
  }
  postgres::SharedTableVersions versions;
  versions.Set(postgres::TableVersions({{OrderRelation().name, 1}}));

  std::uint64_t allocations = 0;
  while (state.KeepRunning()) {
    state.PauseTiming();
    postgres::TransactionAssembler assembler(
        {.selection = {{TablePattern::Parse("*.*").value()}},
         .spool = {.file_bytes = 1 << 30, .folder = TempDirectory()}},
        catalog,
        {plugin.make_decoder == nullptr ? nullptr : plugin.make_decoder(), &names, &versions});
    SoundRows(assembler, opening);
    state.ResumeTiming();
    const std::uint64_t before = Allocations();
    if (SoundRows(assembler, frames) != kRowsPerStream) state.SkipWithError("rows were lost");
    allocations += Allocations() - before;
  }
  ReportRows(state, kRowsPerStream, allocations);
}

// The argument is the rows in a transaction.
BENCHMARK_CAPTURE(Decode, pgoutput, Plugin{Pgoutput})->Arg(1000)->Arg(1);
BENCHMARK_CAPTURE(Decode, wal2json,
                  Plugin{Wal2json, [] { return postgres::MakeWal2jsonDecoder(false); }})
    ->Arg(1000)
    ->Arg(1);
BENCHMARK_CAPTURE(Decode, mppdb_text, Plugin{MppdbText, postgres::MakeMppdbDecoder})
    ->Arg(1000)
    ->Arg(1);

}  // namespace
}  // namespace vastcdc::bench
