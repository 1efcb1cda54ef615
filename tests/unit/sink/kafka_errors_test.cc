#include "worker/sink/kafka/kafka_errors.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::kafka {
namespace {

TEST(KafkaErrorsTest, RetriesOnlyWhatTimeCanCure) {
  using enum Recovery;
  struct Case {
    rd_kafka_resp_err_t code;
    const char* reason;
    Recovery recovery;
  };
  const std::vector<Case> cases{
      {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "KafkaPermissionDenied", kNeedsPerson},
      {RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED, "KafkaPermissionDenied",
       kNeedsPerson},
      {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, "RecordTooLarge", kNeedsPerson},
      {RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR, "TopicRefused", kNeedsPerson},
      {RD_KAFKA_RESP_ERR_INVALID_RECORD, "TopicRefused", kNeedsPerson},
      {RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT, "TransactionTimeoutRefused", kNeedsPerson},
      {RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE, "TransactionsUnavailable", kRetry},
      {RD_KAFKA_RESP_ERR__FENCED, "ProducerFenced", kRetry},
      {RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, "ProducerFenced", kRetry},
      {RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, "KafkaUnreachable", kRetry},
      {RD_KAFKA_RESP_ERR__MSG_TIMED_OUT, "KafkaUnreachable", kRetry},
      {RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, "KafkaFailed", kRetry},
  };
  for (const Case& one : cases) {
    EXPECT_EQ(CauseOf(one.code).reason, one.reason) << rd_kafka_err2name(one.code);
    EXPECT_EQ(CauseOf(one.code).recovery, one.recovery) << rd_kafka_err2name(one.code);
  }
}

TEST(KafkaErrorsTest, TellsARefusedHandshakeFromOneThatBrokeOff) {
  const auto reason = [](rd_kafka_resp_err_t code, const char* text) {
    const Cause* cause = LastingCauseOf(code, text);
    return cause == nullptr ? "passing" : std::string(cause->reason);
  };
  EXPECT_EQ(reason(RD_KAFKA_RESP_ERR__AUTHENTICATION,
                   "SASL authentication error: Authentication failed: Invalid username"),
            "KafkaLoginRejected");
  EXPECT_EQ(
      reason(RD_KAFKA_RESP_ERR__AUTHENTICATION, "SASL handshake failed: Broker transport failure"),
      "passing");
  EXPECT_EQ(reason(RD_KAFKA_RESP_ERR__SSL, "SSL routines::certificate verify failed"),
            "KafkaTlsFailed");
  EXPECT_EQ(reason(RD_KAFKA_RESP_ERR__TRANSPORT, "Receive failed: sslv3 alert bad certificate"),
            "KafkaTlsFailed");
  EXPECT_EQ(reason(RD_KAFKA_RESP_ERR__SSL, "SSL handshake failed: Disconnected"), "passing");
}

}  // namespace
}  // namespace vastcdc::kafka
