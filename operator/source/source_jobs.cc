#include "operator/source/source_jobs.h"

#include <nlohmann/json.hpp>

#include "common/base/log.h"
#include "common/db/causes.h"
#include "common/db/open_admin.h"
#include "common/db/wal_limit.h"
#include "common/kube/causes.h"
#include "common/spec/names.h"
#include "operator/causes.h"
#include "operator/resources/builders.h"
#include "operator/resources/checkpoint.h"
#include "operator/source/credentials.h"

namespace vastcdc::op {
namespace {

// One job's session.
class JobRunner {
 public:
  JobRunner(kube::Client& client, Claims& claims, db::LoginGate& gate, const JobRequest& request,
            const std::stop_token& stop)
      : client_(client),
        claims_(claims),
        request_(request),
        source_(request.pipeline.source),
        key_(KeyOfPipeline(request.pipeline)),
        call_{stop},
        credentials_(client, request.pipeline, call_),
        admin_(Connect(gate)) {}

  JobResult Run() {
    switch (request_.job) {
      case Job::kVerify:
        return {.claim = Verify()};
      case Job::kProvision:
        Provision();
        break;
      case Job::kMeasure:
        RenewCopy();
        break;
      case Job::kEnforceWalLimit:
        EnforceWalLimit();
        break;
      case Job::kDeprovision:
        return {.why_slot_remains = Deprovision()};
    }
    return {.usage = Measure()};
  }

 private:
  std::unique_ptr<db::SourceAdmin> Connect(db::LoginGate& gate) {
    const SecretReader read = [this](const SecretRef& ref) {
      // A slot must be watched and dropped even after its Secret has gone.
      const bool starts = request_.job == Job::kVerify || request_.job == Job::kProvision;
      return starts ? credentials_.Read(ref) : credentials_.ReadOrUseCopy(ref);
    };
    // Kafka's too: without them the worker's pod could not start.
    if (request_.job == Job::kVerify) {
      for (const SecretRef& ref : SecretRefs(request_.pipeline))
        std::ignore = ReadSecret(read, ref);
    }
    return db::OpenAdmin(request_.pipeline, read, gate, {.stop = call_.stop});
  }

  Claim Identify() {
    // MySQL has no id that outlasts a failover, and nothing that two pipelines could share.
    const bool has_id = source_.engine == Engine::kPostgres;
    return {.system_id = has_id ? admin_->Identify().identity.at("systemId") : "mysql",
            .database = source_.database,
            .slot = source_.slot.name,
            .publication = source_.publication.name,
            .manages_publication = source_.publication.manage,
            .cluster_name = request_.cluster_name,
            .generation = request_.generation,
            .on_next_source = request_.on_next_source};
  }

  // Each job that changes something does this anew, since the host may now lead to another server.
  Claim TakeClaim() {
    Claim claim = Identify();
    claims_.Take(request_.pipeline.uid, key_, claim);
    return claim;
  }

  // For the jobs that drop: a slot of the same name on another server is not ours.
  void RetakeClaim() {
    const Claim claim = Identify();
    if (!request_.system_id.empty() && claim.system_id != request_.system_id) {
      throw Error(kAnotherServer, "source.host now leads to the system {}", claim.system_id);
    }
    claims_.Take(request_.pipeline.uid, key_, claim);
  }

  void RenewCopy() {
    try {
      credentials_.SaveCopy();
    } catch (const Error& error) {
      log::Warn("{}: the copy of its secrets was not renewed. {}", key_.ToString(), error.what());
    }
  }

  // What is managed gets changed and dropped, so a forgotten `manage: false` would cost someone
  // their slot. A derived name can only have been made by a pipeline of this name.
  void RefuseToAdopt() {
    const std::string derived = DerivedName(request_.cluster_name, key_.ns, key_.name);
    const SlotSpec& slot = source_.slot;
    if (slot.manage && slot.name != derived && admin_->Retention().exists) {
      throw Error(kSlotExists, "the slot {} was not made for this pipeline", slot.name);
    }
    const PublicationSpec& publication = source_.publication;
    if (publication.name != derived && admin_->FindPublication() == db::PublicationState::kOwned) {
      throw Error(kPublicationExists, "the publication {} was not made for this pipeline",
                  publication.name);
    }
  }

  Claim Verify() {
    admin_->CheckServer();
    Claim claim = TakeClaim();
    try {
      // A checkpoint is what a retained pipeline leaves to its successor.
      if (request_.is_new && !request_.resumes) RefuseToAdopt();
      if (request_.is_new) admin_->RequireIdle(0ms);
      credentials_.SaveCopy();
    } catch (const Error&) {
      if (request_.is_new) claims_.Release(request_.pipeline.uid);
      throw;
    }
    return claim;
  }

  void Provision() {
    TakeClaim();
    admin_->RequireIdle(0ms);
    Checklist preflight;
    admin_->Check(preflight, {});
    preflight.ThrowIfFailed();
    admin_->Provision();
  }

  SlotUsage Measure() {
    const db::LogRetention retention = admin_->Retention();
    if (!retention.usable) return {};
    return {.usable = true, .retained_bytes = retention.bytes};
  }

  void EnforceWalLimit() {
    RetakeClaim();
    const auto record = [this](const Error& loss) { RecordLoss(loss); };
    if (const auto loss = db::EnforceWalLimit(*admin_, source_.slot, record)) {
      log::Warn("{}: {}", key_.ToString(), loss->what());
    }
  }

  // Before the drop, so that no crash can leave a loss unrecorded.
  void RecordLoss(const Error& loss) {
    const ObjectKey key = OwnedKey(OwnedResource::kCheckpoint, key_);
    std::optional<Json> config_map = client_.Get(kube::kConfigMap, key, call_);
    if (!config_map) throw Error(kube::kNotFound, "the ConfigMap {} has gone", key.name);
    RequireOwned(*config_map, key_);
    RecordWalLoss(*config_map, loss);
    client_.Replace(kube::kConfigMap, std::move(*config_map), call_);
  }

  // Returns why the slot stays, if it does.
  std::string Deprovision() {
    bool keep_publication = false;
    try {
      if (request_.is_new && !request_.resumes) RefuseToAdopt();
      RetakeClaim();
    } catch (const Error& error) {
      const Cause& cause = error.cause();
      if (cause == kAnotherServer) return "source.host now leads to another server";
      if (cause == kSlotClaimed || cause == kSlotExists || cause == kPublicationExists) {
        log::Warn("{}: dropping nothing. {}", key_.ToString(), error.what());
        return "they are not this pipeline's";
      }
      if (cause != kPublicationClaimed) throw;
      keep_publication = true;
    }
    admin_->Drop(keep_publication);
    return "";
  }

  kube::Client& client_;
  Claims& claims_;
  const JobRequest& request_;
  const SourceSpec& source_;
  const ObjectKey key_;
  const kube::Call call_;
  Credentials credentials_;
  std::unique_ptr<db::SourceAdmin> admin_;
};

// Returns why a slot may stay on the source that a handover has left, or has yet to reach.
std::string DropIdleLog(kube::Client& client, db::LoginGate& gate, const Pipeline& idle,
                        const std::stop_token& stop) try {
  if (idle.source.engine == Engine::kMysql) return "";
  const kube::Call call{stop};
  Credentials credentials(client, idle, call);
  const SecretReader read = [&](const SecretRef& ref) { return credentials.ReadOrUseCopy(ref); };
  db::OpenAdmin(idle, read, gate, {.stop = stop})->Drop(/*keep_publication=*/false);
  return "";
} catch (const Error& error) {
  if (error.cause() == kInterrupted) throw;
  return fmt::format("{}, the other source of its handover, failed with {}", idle.source.address,
                     error.cause().reason);
}

}  // namespace

JobResult SourceJobs::Run(const JobRequest& request, const std::stop_token& stop) {
  try {
    JobResult result = JobRunner(client_, claims_, gate_, request, stop).Run();
    if (request.job == Job::kDeprovision && request.idle && result.why_slot_remains.empty()) {
      result.why_slot_remains = DropIdleLog(client_, gate_, *request.idle, stop);
    }
    return result;
  } catch (const Error& error) {
    // A dropped database takes its slots along, but a renamed one keeps them.
    if (request.job == Job::kDeprovision && error.cause() == db::kDatabaseMissing) {
      return {.why_slot_remains = "no database of that name was found, unless they went with it"};
    }
    return {.failure = error};
  } catch (const std::exception& error) {
    return {.failure = Error(kInternalError, "{}", error.what())};
  }
}

}  // namespace vastcdc::op
