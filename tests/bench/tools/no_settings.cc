// Preloaded into a worker that writes to librdkafka's mock cluster, which has no controller to ask
// for a topic's settings. It turns that request into an empty answer.

#include <dlfcn.h>
#include <librdkafka/rdkafka.h>

namespace {

template <typename Function>
Function* RealFunction(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are librdkafka's names.
void rd_kafka_DescribeConfigs(rd_kafka_t* rk, rd_kafka_ConfigResource_t** configs,
                              size_t config_cnt, const rd_kafka_AdminOptions_t* /*options*/,
                              rd_kafka_queue_t* rkqu) {
  rd_kafka_AdminOptions_t* soon = rd_kafka_AdminOptions_new(rk, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
  rd_kafka_AdminOptions_set_request_timeout(soon, 1, nullptr, 0);
  RealFunction(rd_kafka_DescribeConfigs, __func__)(rk, configs, config_cnt, soon, rkqu);
  rd_kafka_AdminOptions_destroy(soon);
}

rd_kafka_resp_err_t rd_kafka_event_error(rd_kafka_event_t* rkev) {
  if (rd_kafka_event_type(rkev) == RD_KAFKA_EVENT_DESCRIBECONFIGS_RESULT) {
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }
  return RealFunction(rd_kafka_event_error, __func__)(rkev);
}
// NOLINTEND(readability-identifier-naming)
