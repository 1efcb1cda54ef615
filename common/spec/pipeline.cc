#include "common/spec/pipeline.h"

namespace vastcdc {

std::vector<SecretRef> SecretRefs(const Pipeline& pipeline) {
  const SourceSpec& source = pipeline.source;
  const TlsSpec kafka_tls = pipeline.kafka.tls.value_or(TlsSpec());
  const SchemaRegistrySpec registry = pipeline.kafka.schema_registry.value_or(SchemaRegistrySpec());
  std::vector<SecretRef> refs;
  for (const auto& ref :
       {source.password, source.tls.ca, source.tls.cert, source.tls.key, kafka_tls.ca,
        kafka_tls.cert, kafka_tls.key, pipeline.kafka.sasl.value_or(SaslSpec()).password,
        pipeline.tables.mask_key, registry.password, registry.tls.ca, registry.tls.cert,
        registry.tls.key}) {
    if (ref) refs.push_back(*ref);
  }
  const SaslSpec sasl = pipeline.kafka.sasl.value_or(SaslSpec());
  const KerberosSpec kerberos = sasl.kerberos.value_or(KerberosSpec());
  const OauthSpec oauth = sasl.oauth.value_or(OauthSpec());
  for (const auto& ref : {kerberos.keytab, kerberos.config, oauth.client_secret, oauth.ca}) {
    if (ref) refs.push_back(*ref);
  }
  if (!pipeline.next) return refs;
  const SourceSpec& next = pipeline.next->source;
  for (const auto& ref : {next.password, next.tls.ca, next.tls.cert, next.tls.key}) {
    if (ref) refs.push_back(*ref);
  }
  return refs;
}

}  // namespace vastcdc
