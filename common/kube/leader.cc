#include "common/kube/leader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "common/base/log.h"
#include "common/kube/causes.h"
#include "common/kube/encoding.h"

namespace vastcdc::kube {
namespace {

std::string HolderOf(const Json& lease) { return TextAt(lease, {"spec", "holderIdentity"}); }

// One candidate's dealings with the server, from one thread at a time.
class Campaign {
 public:
  Campaign(Client& client, const Election& election)
      : client_(client), election_(election), candidate_(election) {}

  // False if stopped first.
  bool Win(const std::stop_token& stop) {
    while (Try({stop, election_.renew_deadline / 2}) != Outcome::kHeld) {
      if (!SleepFor(election_.retry_period, stop)) return false;
    }
    return true;
  }

  // Renews until stopped. False if the lease was lost first.
  bool Hold(const std::stop_token& stop) {
    while (SleepFor(std::min(election_.retry_period, TimeUntil(held_until_)), stop)) {
      // Half, so that one dead connection does not use up all the time.
      const Duration timeout = std::min(TimeUntil(held_until_), election_.renew_deadline / 2);
      if (timeout == 0ms || Try({stop, timeout}) == Outcome::kTaken) return false;
    }
    return true;
  }

  // Spares the next leader the wait.
  void Release() {
    const Call call{.timeout = election_.retry_period};
    try {
      std::optional<Json> lease = client_.Get(kLease, election_.lease, call);
      if (!lease || HolderOf(*lease) != election_.identity) return;
      (*lease)["spec"].erase("holderIdentity");
      client_.Replace(kLease, std::move(*lease), call);
    } catch (const Error& error) {
      log::Warn("The lease is left to expire. {}", error.what());
    }
  }

 private:
  enum class Outcome { kHeld, kTaken, kUnknown };

  Outcome Try(const Call& call) {
    const Instant started = Now();
    try {
      Json lease = std::exchange(written_, nullptr);
      if (lease.is_null()) lease = client_.Get(kLease, election_.lease, call).value_or(nullptr);
      std::optional<Json> bid = candidate_.Bid(lease, Now(), WallNow());
      if (!bid) return Outcome::kTaken;
      const Call rest{call.stop, TimeUntil(started + call.timeout)};
      written_ = lease.is_null() ? client_.Create(kLease, std::move(*bid), rest)
                                 : client_.Replace(kLease, std::move(*bid), rest);
      held_until_ = started + election_.renew_deadline;
      return Outcome::kHeld;
    } catch (const Error& error) {
      const Cause& cause = error.cause();
      if (cause != kInterrupted && cause != kConflict && cause != kAlreadyExists) {
        log::Warn("Cannot write the lease {}. {}", election_.lease.ToString(), error.what());
      }
      return Outcome::kUnknown;
    }
  }

  Client& client_;
  const Election& election_;
  Candidate candidate_;
  Json written_;  // The Lease after our last try, if that succeeded. It saves a read.
  Instant held_until_;
};

}  // namespace

std::optional<Json> Candidate::Bid(const Json& lease, Instant now, WallTime wall) {
  const std::string holder = HolderOf(lease);
  const bool ours = holder == election_.identity;
  // A deleted Lease changes nothing: its holder does not know yet.
  if (!lease.is_null() && VersionOf(lease) != seen_version_) {
    seen_version_ = VersionOf(lease);
    const std::chrono::seconds duration(
        IntegerAt(lease, {"spec", "leaseDurationSeconds"}).value_or(0));
    rival_until_ = ours || holder.empty() ? now : now + duration;
  }
  if (now < rival_until_) return std::nullopt;

  Json bid = lease;
  bid["metadata"]["namespace"] = election_.lease.ns;
  bid["metadata"]["name"] = election_.lease.name;
  Json& spec = bid["spec"];
  spec["holderIdentity"] = election_.identity;
  spec["leaseDurationSeconds"] =
      std::chrono::ceil<std::chrono::seconds>(election_.lease_duration).count();
  spec["renewTime"] = FormatMicroTime(wall);
  if (!ours) {
    spec["acquireTime"] = FormatMicroTime(wall);
    spec["leaseTransitions"] = IntegerAt(lease, {"spec", "leaseTransitions"}).value_or(-1) + 1;
  }
  return bid;
}

bool RunAsLeader(Client& client, const Election& election, const std::stop_token& stop,
                 const std::function<void(const std::stop_token&)>& work) {
  Campaign campaign(client, election);
  if (!campaign.Win(stop)) return true;

  std::stop_source term;
  const std::stop_callback pass_on(stop, [&term] { term.request_stop(); });
  bool kept = true;
  {
    const std::jthread renewer([&](const std::stop_token& work_ended) {
      kept = campaign.Hold(work_ended);
      term.request_stop();
    });
    work(term.get_token());
  }
  if (kept) campaign.Release();
  return kept;
}

}  // namespace vastcdc::kube
