#include "worker/overview/evidence.h"

namespace vastcdc::overview {

bool Evidence::Try(std::string_view what, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    unknown.push_back(fmt::format("{}: {}", what, error.what()));
    return false;
  }
}

void Evidence::AskDatabase(const Pipeline& pipeline, Connectors& connectors) {
  std::unique_ptr<db::SourceAdmin> admin;
  if (!Try("The database", [&] { admin = connectors.OpenSourceAdmin({}); })) return;
  Try("The open transactions", [&] { activity = admin->ReadActivity(); });
  Try("The database's log", [&] {
    const std::optional<Progress> progress = checkpoint ? checkpoint->progress : std::nullopt;
    const std::unique_ptr<Source> source = connectors.OpenSource({});
    const bool is_mysql = pipeline.source.engine == Engine::kMysql;
    if (progress) {
      // On MySQL it would only wait for the worker's lock.
      if (!is_mysql) gap = source->CheckLog(/*begun=*/true);
      if (!gap || gap->retryable()) gap = source->CheckResume(*progress);
      if (gap) return;
      // That tells it how to count the binlog's bytes.
      if (is_mysql) std::ignore = source->ListTables(progress);
    }
    log = source->Measure();
  });
}

}  // namespace vastcdc::overview
