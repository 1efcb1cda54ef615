#include <algorithm>

#include "common/base/file.h"
#include "tests/unit/simulation/consumer.h"
#include "tests/unit/simulation/world.h"
#include "tests/unit/support/testing.h"

// A seeded workload is run once to count its steps, and then once more for each step, with a crash
// at that step. The lesser scenarios take every fifth step. VASTCDC_SIMULATION_SEEDS sets how many
// workloads there are.
namespace vastcdc::simulation {
namespace {

struct Scenario {
  const char* name;
  bool exactly_once = true;
  bool loses_log = false;  // So that the pipeline resyncs.
  bool crashes = true;     // If not, the step fails with an error.
};

unsigned SeedCount() {
  return static_cast<unsigned>(std::stoul(GetEnv("VASTCDC_SIMULATION_SEEDS").value_or("1")));
}

void RunWorkload(World& world, int commits) {
  while (commits > 0) {
    world.StepAny();
    world.database.wants_locks = world.faults.OneIn(60);
    if (world.faults.OneIn(25)) world.database.MakeAllVisible();
    if (!world.faults.OneIn(10)) continue;
    world.database.CommitRandom(world.faults);
    --commits;
  }
}

std::string Listed(const std::vector<Message>& messages, TableId table) {
  std::string list;
  for (const Message& message : messages) {
    if (message.table == table) list += testing::PrintToString(message);
  }
  return list;
}

// A copied or repaired row is the table's row at the record's position, neither older nor newer.
void ExpectTrueSnapshots(const World& world, const std::vector<Message>& messages) {
  for (const Message& message : messages) {
    if (!message.snapshot || message.type == "DELETE" || message.type == "TRUNCATE") continue;
    EXPECT_TRUE(
        world.database.RowsAt(message.table, message.position.sequence).contains(message.row))
        << "table " << message.table << ", id " << message.row.id;
  }
}

// From a table's first record on, its streamed records are exactly its changes in the log.
void ExpectEachChangeOnce(const World& world, const std::vector<Message>& messages, TableId table) {
  using Key = std::pair<std::uint64_t, int>;
  const auto first = std::ranges::find(messages, table, &Message::table);
  if (first == messages.end()) return;
  std::vector<Key> sent;
  for (const Message& message : messages) {
    if (message.table != table || message.snapshot) continue;
    sent.emplace_back(message.position.sequence, message.row.id);
  }
  std::vector<Key> logged;
  const std::uint64_t from = first->position.sequence + (first->snapshot ? 1 : 0);
  for (std::uint64_t end = from; end <= world.database.log.size(); ++end) {
    for (const RowChange& change : world.database.log[end - 1].changes) {
      if (change.table != table) continue;
      // Canal's messages have a change of key as a delete and an insert, if the row is whole.
      if (table != kKeyless && change.before && change.after &&
          change.before->id != change.after->id &&
          (table == kKeyed || change.before->large != change.after->large)) {
        logged.emplace_back(end, change.before->id);
      }
      logged.emplace_back(end, (change.after ? change.after : change.before)->id);
    }
  }
  EXPECT_EQ(sent, logged) << "table " << table;
}

// Returns how many steps it took.
std::size_t Simulate(const Scenario& scenario, unsigned seed, std::optional<Faults::Fault> fault) {
  World world(scenario.exactly_once, seed, fault);
  world.pipeline.snapshot.parallelism = 1 + static_cast<int>((seed + 1) % 3);
  if (seed % 4 == 3) world.limits.overlay_bytes = 300;
  if (scenario.loses_log) {
    world.database = MemoryDatabase(4);
    EXPECT_TRUE(world.Settle());
    world.Kill();
    for (int i = 0; i < 8; ++i) world.database.CommitRandom(world.faults);
    world.database.slot.reset();
  }
  RunWorkload(world, 16);
  EXPECT_TRUE(world.Settle());

  const std::vector<Message> messages = ReadMessages(world.broker);
  ExpectTrueSnapshots(world, messages);
  for (const TableId table : {kKeyed, kToasted, kKeyless}) {
    EXPECT_EQ(Replicate(messages, table), world.database.RowsAt(table, world.database.log.size()))
        << "table " << table << ", after" << Listed(messages, table);
    if (scenario.exactly_once && !scenario.loses_log) ExpectEachChangeOnce(world, messages, table);
  }
  if (scenario.exactly_once) {
    EXPECT_TRUE(std::ranges::adjacent_find(messages, std::greater_equal(), &Message::position) ==
                messages.end());
  }
  return world.faults.steps();
}

// Its rows have a `large` in the range. Toasted rows cannot be filtered, as their old rows lack it.
std::string SubscriptionItem(const char* name, int above, int below, bool paused = false) {
  return fmt::format(R"(
    - name: {}
      paused: {}
      tables:
        rules:
          - match: s.key*
            where: [{{column: large, operator: Gt, values: ["{}"]}}, {{column: large, operator: Lt, values: ["{}"]}}])",
                     name, paused, above, below);
}

void ExpectOnlyItsRows(const World& world, const char* name, int above, int below,
                       bool has_always) {
  SCOPED_TRACE(name);
  const auto is_withheld = [&](const Row& row) { return row.large <= above || row.large >= below; };
  const std::vector<Message> messages =
      ReadMessages(world.broker, fmt::format("default.shop.{}.", name));
  ExpectTrueSnapshots(world, messages);
  for (const TableId table : {kKeyed, kToasted, kKeyless}) {
    Rows rows = world.database.RowsAt(table, world.database.log.size());
    if (table != kToasted) std::erase_if(rows, is_withheld);
    EXPECT_EQ(Replicate(messages, table), rows)
        << "table " << table << ", after" << Listed(messages, table);
  }
  for (const Message& message : messages) {
    if (!has_always || message.table == kToasted || message.type == "TRUNCATE") continue;
    EXPECT_FALSE(is_withheld(message.row) || is_withheld(message.old))
        << testing::PrintToString(message);
  }
}

// While the others come, pause, change and go, `steady` and the top level must not notice.
void SimulateSubscriptions(const Scenario& scenario, unsigned seed) {
  World world(scenario.exactly_once, seed, Faults::Fault{seed * 13 % 500, scenario.crashes});
  world.pipeline.snapshot.parallelism = 1 + static_cast<int>(seed % 3);
  const bool has_default = seed % 2 == 0;
  const auto run = [&](const std::string& others) {
    world.Amend(fmt::format("  defaultSubscription: {}\n  subscriptions:{}{}", has_default,
                            SubscriptionItem("steady", 2, 12), others));
    RunWorkload(world, 5);
  };
  run(SubscriptionItem("pauses", -1, 9) + SubscriptionItem("changes", -1, 5) +
      SubscriptionItem("goes", -1, 99));
  run(SubscriptionItem("pauses", -1, 9, true) + SubscriptionItem("changes", 3, 99) +
      SubscriptionItem("comes", 4, 99));
  if (scenario.loses_log) {
    EXPECT_TRUE(world.Settle());
    world.Kill();
    for (int i = 0; i < 4; ++i) world.database.CommitRandom(world.faults);
    world.database.slot.reset();
  }
  run(SubscriptionItem("pauses", -1, 9) + SubscriptionItem("changes", 3, 99) +
      SubscriptionItem("comes", 4, 99));
  EXPECT_TRUE(world.Settle());

  ExpectOnlyItsRows(world, "steady", 2, 12, true);
  ExpectOnlyItsRows(world, "pauses", -1, 9, true);
  ExpectOnlyItsRows(world, "changes", 3, 99, false);
  ExpectOnlyItsRows(world, "comes", 4, 99, true);
  EXPECT_FALSE(world.checkpoint().progress->TablesOf("goes"));
  const std::vector<Message> of_top = ReadMessages(world.broker, "default.shop.s.");
  EXPECT_EQ(of_top.empty(), !has_default);
  if (!scenario.exactly_once || scenario.loses_log) return;
  ExpectEachChangeOnce(world, ReadMessages(world.broker, "default.shop.steady."), kToasted);
  for (const TableId table : {kKeyed, kToasted, kKeyless})
    ExpectEachChangeOnce(world, of_top, table);
}

class CrashTest : public testing::TestWithParam<Scenario> {};

TEST_P(CrashTest, TopicsComeToEqualTheTablesAfterAFaultAtAnyStep) {
  for (unsigned seed = 0; seed < SeedCount(); ++seed) {
    const std::size_t steps = Simulate(GetParam(), seed, std::nullopt);
    ASSERT_GT(steps, 50);
    const std::size_t stride = GetParam().exactly_once && GetParam().crashes ? 1 : 5;
    for (std::size_t step = seed % stride; step < steps && !HasFailure(); step += stride) {
      SCOPED_TRACE(fmt::format("seed {}, step {} of {}", seed, step, steps));
      Simulate(GetParam(), seed, Faults::Fault{step, GetParam().crashes});
    }
  }
}

// Other orders of the threads matter more than other steps, so many seeds get one fault each.
TEST_P(CrashTest, TopicsComeToEqualTheTablesInManyInterleavings) {
  for (unsigned seed = 0; seed < 20 * SeedCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Simulate(GetParam(), seed, Faults::Fault{seed * 7 % 200, GetParam().crashes});
  }
}

TEST_P(CrashTest, SubscriptionsGetTheirRowsWhileOthersComeAndGo) {
  for (unsigned seed = 0; seed < 4 * SeedCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    SimulateSubscriptions(GetParam(), seed);
  }
}

INSTANTIATE_TEST_SUITE_P(Simulation, CrashTest,
                         testing::Values(Scenario{"ExactlyOnceCopy"},
                                         Scenario{"ExactlyOnceResync", true, true},
                                         Scenario{"ExactlyOnceCopyWithErrors", true, false, false},
                                         Scenario{"AtLeastOnceCopy", false},
                                         Scenario{"AtLeastOnceResync", false, true}),
                         [](const auto& scenario) { return scenario.param.name; });

}  // namespace
}  // namespace vastcdc::simulation
