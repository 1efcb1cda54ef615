#include "worker/format/avro/registry_check.h"

#include "worker/format/avro/causes.h"
#include "worker/format/avro/registry.h"

namespace vastcdc::avro {

bool CheckRegistry(Checklist& list, const Pipeline& pipeline, const SecretReader& secrets) {
  const std::string subject = "schema registry";
  const SchemaRegistrySpec& spec = *pipeline.kafka.schema_registry;
  if (!list.Guard(subject, [&] { Registry(spec, secrets).Ping(); })) return false;
  list.Pass(subject,
            fmt::format("{} answers{}{}. Only a run shows whether it lets schemas be added",
                        spec.url, spec.user.empty() ? "" : " to ", spec.user));
  if (spec.password && spec.url.starts_with("http://")) {
    list.Warn(subject, {kPasswordInTheClear, "its password is sent without encryption"});
  }
  return true;
}

}  // namespace vastcdc::avro
