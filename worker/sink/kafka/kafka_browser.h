#pragma once

#include <memory>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "worker/sink/topic_browser.h"

namespace vastcdc::kafka {

[[nodiscard]] std::unique_ptr<TopicBrowser> OpenTopicBrowser(const KafkaSpec& spec,
                                                             const SecretReader& secrets,
                                                             WaitContext wait);

}  // namespace vastcdc::kafka
