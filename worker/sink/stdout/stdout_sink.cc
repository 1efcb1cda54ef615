#include "worker/sink/stdout/stdout_sink.h"

#include <limits>

#include "common/base/file.h"
#include "common/base/text.h"
#include "worker/model/json_text.h"
#include "worker/sink/causes.h"

namespace vastcdc {
namespace {

constexpr std::size_t kLineBufferBytes = 64 << 10;

class StdoutSink : public RecordSink {
 public:
  explicit StdoutSink(int fd) : fd_(fd) {}

  std::optional<Progress> Recover() override { return std::nullopt; }
  std::size_t Open(const std::string& /*topic*/, const Pipeline& /*owner*/) override {
    return std::numeric_limits<std::size_t>::max();
  }

  void Write(const Record& record) override {
    const Position::Text position = record.position.ToText();
    lines_ += R"({"topic":)";
    AppendJsonString(lines_, record.topic);
    lines_.append(R"(,"key":)").append(record.key.value_or("null"));
    lines_ += R"(,"value":)";
    if (record.binary) {
      lines_.append(R"({"hex":")").append(ToHex(record.value)).append(R"("})");
    } else {
      lines_ += record.tombstone ? "null" : record.value;
    }
    lines_.append(R"(,"headers":{")").append(kPositionHeader).append(R"(":")");
    lines_.append(position.data(), position.size());
    if (record.snapshot) lines_.append(R"(",")").append(kSnapshotHeader).append(R"(":"true)");
    lines_ += '"';
    if (!record.header.name.empty()) {
      lines_.append(R"(,")").append(record.header.name).append(R"(":)");
      AppendJsonString(lines_, record.header.value);
    }
    lines_ += "}}\n";
    if (lines_.size() >= kLineBufferBytes) WriteLines();
  }

  void Mark(const Progress& progress) override {
    WriteLines();
    written_ = progress;
  }

  std::optional<Progress> Durable(Sink::Wait /*wait*/) override {
    return std::exchange(written_, std::nullopt);
  }
  [[nodiscard]] bool busy() const override { return false; }
  [[nodiscard]] bool atomic() const override { return false; }

 private:
  void WriteLines() {
    WriteAll(fd_, lines_, "the standard output", kOutputFailed);
    lines_.clear();
  }

  int fd_;
  std::string lines_;
  std::optional<Progress> written_;
};

}  // namespace

std::unique_ptr<RecordSink> MakeStdoutSink(int fd) { return std::make_unique<StdoutSink>(fd); }

}  // namespace vastcdc
