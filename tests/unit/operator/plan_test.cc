#include "operator/controller/plan.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

// The API server and the database, reduced to what the plan can see and change. Each change checks
// that it is safe at that moment.
class World {
 public:
  // Does what the plan asks for next. False once it asks for nothing but measurements.
  bool Advance() {
    if (input.has_pods != input.scaled_up) {
      // Pods lag behind their Deployment, so the plan sees that state once first.
      if (std::exchange(pods_lagging_, true)) {
        input.has_pods = input.scaled_up;
        input.stream_started = input.stream_started || input.has_pods;
        pods_lagging_ = false;
      }
      Act();
      return true;
    }
    return Act();
  }

  void RestartOperator() {
    input.claim_granted = input.provisioned = input.deprovisioned = input.worker_current = false;
    input.cron_job_current = false;
  }

  PlanInput input{
      .valid = true, .source_valid = true, .wants_cron_job = true, .manages_source = true};
  bool slot = false;
  int slots_made = 0;

 private:
  bool Act() {
    if (const auto step = NextStep(input)) {
      Take(*step);
      return true;
    }
    const Job job = NextJob(input).value_or(Job::kMeasure);
    if (job == Job::kVerify) input.claim_granted = true;
    if (job == Job::kProvision) Provision();
    if (job == Job::kDeprovision) {
      EXPECT_FALSE(input.has_pods || input.has_deployment) << "a worker could make the slot again";
      slot = false;
      input.deprovisioned = true;
    }
    return job != Job::kMeasure;
  }

  void Provision() {
    EXPECT_TRUE(input.has_finalizer && input.claimed) << "nothing would drop this slot";
    EXPECT_FALSE(input.stream_started || input.has_pods) << "a new slot would hide a gap";
    if (!std::exchange(slot, true)) ++slots_made;
    input.provisioned = true;
  }

  void Take(Step step) {
    switch (step) {
      case Step::kAddFinalizer:
        input.has_finalizer = true;
        return;
      case Step::kRecordClaim:
        input.claimed = input.verified = true;
        return;
      case Step::kCreateCheckpoint:
        input.has_checkpoint = true;
        return;
      case Step::kApplyWorker:
        EXPECT_TRUE(slot && input.has_checkpoint);
        input.has_deployment = input.scaled_up = input.worker_current = true;
        return;
      case Step::kStopWorker:
        input.scaled_up = false;
        return;
      case Step::kDeleteWorker:
        input.has_deployment = input.scaled_up = false;
        return;
      case Step::kApplyCronJob:
        EXPECT_TRUE(input.has_deployment) << "there is nothing to verify yet";
        input.has_cron_job = input.cron_job_active = input.cron_job_current = true;
        return;
      case Step::kSuspendCronJob:
        input.cron_job_active = false;
        return;
      case Step::kDeleteCronJob:
        input.has_cron_job = input.cron_job_active = input.cron_job_current = false;
        return;
      case Step::kDeleteCheckpoint:
        EXPECT_FALSE(slot);
        input.has_checkpoint = input.stream_started = false;
        return;
      case Step::kForgetClaim:
        EXPECT_FALSE(slot);
        input.claimed = input.verified = false;
        return;
      case Step::kRelease:
        input.has_finalizer = false;
        return;
    }
  }

  bool pods_lagging_ = false;
};

constexpr int kLongestRun = 25;

// The operator restarts after `restart_at` moves, and the pipeline is deleted after `delete_at`.
World RunUntilSettled(int restart_at, int delete_at, bool retain = false) {
  World world;
  world.input.retain = retain;
  for (int move = 0; move < 3 * kLongestRun; ++move) {
    if (move == restart_at) world.RestartOperator();
    if (move == delete_at) world.input.deleting = true;
    world.Advance();
  }
  EXPECT_FALSE(world.Advance()) << "it never settles";
  return world;
}

PlanInput Streaming() { return RunUntilSettled(-1, -1).input; }

TEST(OperatorPlanTest, ARestartAtAnyPointStillEndsWithOneSlotAndAWorker) {
  for (int restart_at = 0; restart_at < kLongestRun; ++restart_at) {
    const World world = RunUntilSettled(restart_at, -1);
    EXPECT_EQ(world.slots_made, 1) << restart_at;
    EXPECT_TRUE(world.input.has_pods && world.input.worker_current) << restart_at;
    EXPECT_TRUE(world.input.cron_job_current) << restart_at;
  }
}

TEST(OperatorPlanTest, DeletionAtAnyPointLeavesNothingWhereverTheOperatorRestarts) {
  for (int delete_at = 0; delete_at < kLongestRun; ++delete_at) {
    for (int restart_at = 0; restart_at < 2 * kLongestRun; ++restart_at) {
      const World world = RunUntilSettled(restart_at, delete_at);
      EXPECT_FALSE(world.slot || world.input.has_finalizer || world.input.has_checkpoint ||
                   world.input.has_deployment)
          << delete_at << ", " << restart_at;
    }
  }
}

TEST(OperatorPlanTest, RetainKeepsSlotAndCheckpoint) {
  const World world = RunUntilSettled(-1, kLongestRun, /*retain=*/true);
  EXPECT_TRUE(world.slot && world.input.has_checkpoint);
  EXPECT_FALSE(world.input.has_finalizer || world.input.has_deployment);
}

TEST(OperatorPlanTest, FollowsEachRule) {
  struct Case {
    const char* rule;
    void (*change)(PlanInput&);
    std::optional<Step> step;
    std::optional<Job> job;
  };
  const std::vector<Case> cases{
      {"a settled pipeline is only measured", [](PlanInput&) {}, {}, Job::kMeasure},
      {"and not before that is due", [](PlanInput& s) { s.not_due = {Job::kMeasure}; }, {}, {}},
      {"jobs run one at a time", [](PlanInput& s) { s.running = Job::kVerify; }, {}, {}},
      {"an edit is checked before the worker gets it",
       [](PlanInput& s) {
         s.verified = s.claim_granted = s.worker_current = s.cron_job_current = false;
       },
       {},
       Job::kVerify},
      {"WAL is measured while the checks fail",
       [](PlanInput& s) {
         s.verified = s.claim_granted = false;
         s.not_due = {Job::kVerify};
       },
       {},
       Job::kMeasure},
      {"pausing needs no valid spec",
       [](PlanInput& s) {
         s.paused = true;
         s.valid = s.source_valid = s.verified = false;
       },
       Step::kStopWorker,
       {}},
      {"nor does suspending the CronJob",
       [](PlanInput& s) {
         s.paused = true;
         s.valid = s.source_valid = s.verified = s.claim_granted = s.scaled_up = false;
       },
       Step::kSuspendCronJob,
       {}},
      {"the CronJob goes with the schedule", [](PlanInput& s) { s.wants_cron_job = false; },
       Step::kDeleteCronJob, Job::kMeasure},
      {"the worker gets an edit before the CronJob does",
       [](PlanInput& s) { s.worker_current = s.cron_job_current = false; }, Step::kApplyWorker,
       Job::kMeasure},
      {"a deleted worker is made again, but its slot is not",
       [](PlanInput& s) {
         s.has_deployment = s.has_pods = s.scaled_up = s.worker_current = s.provisioned = false;
       },
       Step::kApplyWorker, Job::kMeasure},
      {"over the limit, the worker stops first", [](PlanInput& s) { s.over_wal_limit = true; },
       Step::kStopWorker, Job::kMeasure},
      {"and stays stopped until the slot is dropped",
       [](PlanInput& s) {
         s.over_wal_limit = true;
         s.scaled_up = s.has_pods = s.worker_current = false;
       },
       {},
       Job::kEnforceWalLimit},
      {"deleting a DBA's pipeline needs no database",
       [](PlanInput& s) {
         s.deleting = true;
         s.manages_source = s.has_deployment = s.has_pods = false;
       },
       Step::kDeleteCheckpoint,
       {}},
      {"a job that may be making the slot is waited for",
       [](PlanInput& s) {
         s.deleting = s.retain = true;
         s.has_deployment = s.has_pods = false;
         s.running = Job::kProvision;
       },
       {},
       {}},
  };
  for (const auto& [rule, change, step, job] : cases) {
    PlanInput input = Streaming();
    change(input);
    EXPECT_EQ(NextStep(input), step) << rule;
    EXPECT_EQ(NextJob(input), job) << rule;
  }
}

}  // namespace
}  // namespace vastcdc::op
