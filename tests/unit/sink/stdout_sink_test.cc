#include "worker/sink/stdout/stdout_sink.h"

#include <fcntl.h>

#include "common/base/file.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

class StdoutSinkTest : public testing::Test {
 protected:
  [[nodiscard]] std::string Output() const { return *ReadFile(path_, 1 << 20, kInternalError); }

  ScratchFolder folder_;
  std::string path_ = folder_.Write("out", "");
  UniqueFd file_{open(path_.c_str(), O_WRONLY)};
  std::unique_ptr<RecordSink> sink_ = MakeStdoutSink(file_.get());
  const Progress progress_{.offset = {2}};
};

TEST_F(StdoutSinkTest, WritesOneObjectALine) {
  sink_->Write({.topic = "t", .key = R"({"id":"1"})", .value = "{}", .position = {1, 2, 0}});
  sink_->Write({.topic = "u", .value = "[]", .position = {1, 2, 1}});
  sink_->Mark(progress_);
  EXPECT_EQ(Output(), R"({"topic":"t","key":{"id":"1"},"value":{},"headers":)"
                      R"({"vastcdc-position":"0000000100000000000000020000000000000000"}})"
                      "\n"
                      R"({"topic":"u","key":null,"value":[],"headers":)"
                      R"({"vastcdc-position":"0000000100000000000000020000000000000001"}})"
                      "\n");
}

TEST_F(StdoutSinkTest, LargeTransactionIsWrittenEarlyButDurableOnlyAtItsEnd) {
  for (int i = 0; i < 1000; ++i) sink_->Write({.topic = "t", .value = "{}"});
  EXPECT_THAT(Output(), testing::EndsWith("}}\n"));
  EXPECT_EQ(sink_->Durable(Sink::Wait::kFlush), std::nullopt);
  sink_->Mark(progress_);
  EXPECT_EQ(sink_->Durable(Sink::Wait::kNo), progress_);
  EXPECT_EQ(sink_->Durable(Sink::Wait::kNo), std::nullopt);
}

TEST_F(StdoutSinkTest, FailedWriteMovesNoPosition) {
  const UniqueFd read_only(open(path_.c_str(), O_RDONLY));
  const auto sink = MakeStdoutSink(read_only.get());
  sink->Write({.topic = "t", .value = "{}"});
  EXPECT_EQ(ReasonOf([&] { sink->Mark(progress_); }), "OutputFailed");
  EXPECT_EQ(sink->Durable(Sink::Wait::kFlush), std::nullopt);
}

}  // namespace
}  // namespace vastcdc
