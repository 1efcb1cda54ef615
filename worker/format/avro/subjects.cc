#include "worker/format/avro/subjects.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/printable.h"
#include "common/base/text.h"
#include "worker/format/avro/causes.h"
#include "worker/format/avro/schema_difference.h"
#include "worker/format/avro/type.h"

namespace vastcdc::avro {

SchemaId Subjects::IdOf(const Subject& subject) {
  const std::string hash = Sha256Hex(subject.name + " " + subject.schema);
  const std::scoped_lock lock(mutex_);
  if (const auto known = ids_.find(hash); known != ids_.end()) return known->second;
  const std::optional<SchemaId> found = Find(subject);
  const SchemaId id = found ? *found : Register(subject);
  return ids_[hash] = id;
}

void Subjects::Probe(const Subject& subject) {
  if (Find(subject)) return;
  const Registry::Verdict verdict = registry_->Test(subject.name, subject.schema);
  if (!verdict.accepted) throw Refusal(subject, verdict);
}

// Looking up comes first, because it also works for a user who may not register.
std::optional<SchemaId> Subjects::Find(const Subject& subject) {
  if (!subject.is_key) return registry_->LookUp(subject.name, subject.schema);
  std::vector<int> versions = registry_->VersionsOf(subject.name);
  std::ranges::reverse(versions);
  for (const int number : versions) {
    const std::optional<Registry::Version> version = registry_->Fetch(subject.name, number);
    if (version && SameLayout(subject.schema, version->schema)) return version->id;
  }
  return std::nullopt;
}

SchemaId Subjects::Register(const Subject& subject) {
  const bool moves_keys = subject.is_key && !registry_->VersionsOf(subject.name).empty();
  const Registry::Verdict verdict = registry_->Register(subject.name, subject.schema);
  if (!verdict.accepted) throw Refusal(subject, verdict);
  log::Info("registered the schema {} of {} under the subject {}", verdict.id, subject.owner,
            subject.name);
  if (moves_keys) {
    log::Warn("the keys of {} have a new schema, so their bytes and partitions are new too",
              subject.owner);
  }
  return verdict.id;
}

Error Subjects::Refusal(const Subject& subject, const Registry::Verdict& verdict) {
  const std::optional<Registry::Version> latest = registry_->Fetch(subject.name);
  const TypePtr before = latest ? ParseSchema(latest->schema) : nullptr;
  const std::string change =
      before ? DescribeDifference(*before, *ParseSchema(subject.schema)) : "";
  return {kSchemaRefused,
          "the subject {} does not take the new schema of {}{}{}{}{}",
          subject.name,
          subject.owner,
          change.empty() ? "" : ", which ",
          EscapeControls(change),
          verdict.refusal.empty() ? "" : ". The registry says: ",
          verdict.refusal};
}

}  // namespace vastcdc::avro
