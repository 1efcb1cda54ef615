#include "worker/sink/kafka/kafka_errors.h"

#include <algorithm>
#include <initializer_list>

#include "common/base/text.h"
#include "worker/model/causes.h"
#include "worker/sink/causes.h"

namespace vastcdc::kafka {
namespace {

bool ContainsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return Contains(text, part); });
}

}  // namespace

const Cause& CauseOf(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return kKafkaPermissionDenied;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return kRecordTooLarge;
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return kTopicRefused;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return kTransactionTimeoutRefused;
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return kTransactionsUnavailable;
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return kProducerFenced;
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
      return kKafkaUnreachable;
    default:
      return kKafkaFailed;
  }
}

// A broker that goes away in the middle of a handshake gives these two codes as well.
const Cause* LastingCauseOf(rd_kafka_resp_err_t code, std::string_view text) {
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION &&
      ContainsAny(text, {"Authentication failed", "Unsupported SASL mechanism",
                         "not valid in current SASL state"})) {
    return &kKafkaLoginRejected;
  }
  if ((code == RD_KAFKA_RESP_ERR__SSL || code == RD_KAFKA_RESP_ERR__TRANSPORT) &&
      ContainsAny(text, {"certificate verify failed", "bad certificate", "certificate required",
                         "certificate unknown", "unknown ca", "alert handshake failure"})) {
    return &kKafkaTlsFailed;
  }
  return nullptr;
}

}  // namespace vastcdc::kafka
