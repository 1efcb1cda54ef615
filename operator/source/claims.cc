#include "operator/source/claims.h"

#include <nlohmann/json.hpp>

#include "operator/causes.h"

namespace vastcdc::op {

std::optional<Claim> RecordedClaim(const Json& resource) {
  const Json source = ValueAt(resource, {"status", "source"});
  if (kube::TextAt(source, {"slot"}).empty()) return std::nullopt;
  const bool on_next = ValueAt(source, {"isNextSource"}) == true;
  const Json spec = ValueAt(resource, {"spec", on_next ? "nextSource" : "source"});
  return Claim{.system_id = kube::TextAt(source, {"systemId"}),
               .database = kube::TextAt(spec, {"database"}),
               .slot = kube::TextAt(source, {"slot"}),
               .publication = kube::TextAt(source, {"publication"}),
               .manages_publication = ValueAt(spec, {"publication", "manage"}) != false,
               .cluster_name = kube::TextAt(source, {"clusterName"}),
               .generation = kube::IntegerAt(source, {"verifiedGeneration"}).value_or(0),
               .on_next_source = on_next};
}

Json ClaimFields(const Claim& claim) {
  Json fields{{"systemId", claim.system_id},
              {"slot", claim.slot},
              {"publication", claim.publication},
              {"clusterName", claim.cluster_name},
              {"verifiedGeneration", claim.generation}};
  if (claim.on_next_source) fields["isNextSource"] = true;
  return fields;
}

void Claims::Take(const std::string& uid, const ObjectKey& pipeline, const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [other_uid, holder] : holders_) {
    const Claim& held = holder.claim;
    if (other_uid == uid || held.system_id != claim.system_id) continue;
    if (held.slot == claim.slot) {
      throw Error(kSlotClaimed, "the slot {} belongs to the pipeline {}", claim.slot,
                  holder.pipeline.ToString());
    }
    if (held.database == claim.database && held.publication == claim.publication &&
        (held.manages_publication || claim.manages_publication)) {
      throw Error(kPublicationClaimed, "the publication {} is used by the pipeline {}",
                  claim.publication, holder.pipeline.ToString());
    }
  }
  holders_[uid] = {pipeline, claim};
}

void Claims::Restore(const Json& resource) {
  const std::optional<Claim> claim = RecordedClaim(resource);
  if (!claim) return;
  const std::scoped_lock lock(mutex_);
  holders_.try_emplace(kube::UidOf(resource), Holder{kube::KeyOf(resource), *claim});
}

void Claims::Release(const std::string& uid) {
  const std::scoped_lock lock(mutex_);
  holders_.erase(uid);
}

}  // namespace vastcdc::op
