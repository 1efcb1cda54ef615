// One program holds all the targets, and VASTCDC_FUZZ_TARGET names the one to run.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "common/base/file.h"
#include "tests/fuzz/targets.h"

namespace vastcdc::fuzz {
namespace {

using Target = void (*)(std::string_view);

Target ChosenTarget() {
  const std::map<std::string, Target> targets{
      {"frames", Frames},           {"stream", Stream},          {"wal2json", Wal2jsonStream},
      {"mppdb", MppdbStream},       {"values", Values},          {"login", LoginMessages},
      {"messages", ServerMessages}, {"checkpoint", StoredState}, {"manifest", Manifest},
      {"definitions", Definitions}, {"binlog", BinlogEvents},    {"mysql-json", BinaryJson},
      {"mysql-ddl", MysqlDdl},      {"mysql-state", MysqlState}, {"records", TopicRecords},
      {"krb5-conf", Krb5Conf},      {"token", TokenResponse},    {"avro", AvroValue}};
  const auto found = targets.find(GetEnv("VASTCDC_FUZZ_TARGET").value_or(""));
  Require(found != targets.end(), "VASTCDC_FUZZ_TARGET names a target");
  return found->second;
}

}  // namespace

void Require(bool holds, const char* promise) {
  if (holds) return;
  fmt::print(stderr, "This does not hold: {}\n", promise);
  std::abort();
}

}  // namespace vastcdc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = vastcdc::fuzz::ChosenTarget();
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const vastcdc::Error& error) {
    vastcdc::fuzz::Require(error.cause() != vastcdc::kInternalError, error.what());
  }
  return 0;
}
