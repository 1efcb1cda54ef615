#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "operator/resources/owned_resource.h"

namespace vastcdc::op {

// A pipeline's hold on a slot and a publication. It is in the status before either is made, so a
// pipeline without one has nothing to drop.
struct Claim {
  // Host names cannot tell servers apart: one has many, and "db" differs between namespaces.
  std::string system_id;
  std::string database;
  std::string slot;
  std::string publication;
  bool manages_publication = false;
  std::string cluster_name;     // What the pipeline's names were derived from.
  std::int64_t generation = 0;  // Of the spec that last passed the checks.
  bool on_next_source = false;

  friend bool operator==(const Claim&, const Claim&) = default;
};

[[nodiscard]] std::optional<Claim> RecordedClaim(const Json& resource);
// Its fields in status.source.
[[nodiscard]] Json ClaimFields(const Claim& claim);

// Who holds what, among the pipelines of this operator. Thread-safe.
class Claims {
 public:
  // Replaces the pipeline's claim, or throws SlotClaimed or PublicationClaimed and keeps it.
  void Take(const std::string& uid, const ObjectKey& pipeline, const Claim& claim);
  // Learns the claim in a resource's status, unless a newer one is known.
  void Restore(const Json& resource);
  void Release(const std::string& uid);

 private:
  struct Holder {
    ObjectKey pipeline;
    Claim claim;
  };

  std::mutex mutex_;
  std::map<std::string, Holder> holders_;  // By uid.
};

}  // namespace vastcdc::op
