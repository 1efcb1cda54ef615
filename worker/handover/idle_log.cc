#include "worker/handover/idle_log.h"

#include "common/base/log.h"
#include "worker/handover/causes.h"

namespace vastcdc::handover {
namespace {

// The server takes a moment to notice that our stream has ended.
constexpr Duration kReleaseWait = 5s;

}  // namespace

std::optional<Error> ReleaseLog(const Pipeline& pipeline, Connectors& connectors,
                                const WaitContext& wait) {
  const SourceSpec& source = pipeline.source;
  if (source.engine == Engine::kMysql) return std::nullopt;  // It keeps nothing for us.
  std::string why = "slot.manage is false";
  try {
    const auto admin = connectors.OpenSourceAdmin(wait);
    admin->RequireIdle(kReleaseWait);
    admin->Drop(/*keep_publication=*/false);
    if (!admin->Retention().exists) {
      log::Info("{} keeps no WAL for this pipeline any more", source.address);
      return std::nullopt;
    }
  } catch (const Error& error) {
    why = error.detail();
  }
  return Error(kSlotLeftBehind, "the slot {} on {} was not dropped: {}", source.slot.name,
               source.address, why);
}

}  // namespace vastcdc::handover
