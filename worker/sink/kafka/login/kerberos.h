#pragma once

#include <memory>

#include "common/spec/sasl_spec.h"
#include "worker/sink/kafka/login/issuer.h"

namespace vastcdc::kafka {

// Call it before the process has a second thread.
void PrepareForKerberos();

// Gets tickets with the keytab. They, the keytab and the config stay in this process's memory.
// Kerberos has one config for a process, which is that of the last request for a ticket.
[[nodiscard]] std::unique_ptr<Issuer> MakeKerberosIssuer(const KerberosSpec& spec,
                                                         const SecretReader& secrets);

}  // namespace vastcdc::kafka
