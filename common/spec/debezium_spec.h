#pragma once

#include <string>
#include <vector>

#include "common/spec/schema_check.h"

namespace vastcdc {

// kafka.debezium
struct DebeziumSpec {
  enum class Decimals { kPrecise, kDouble, kString };
  enum class Times {
    kAdaptive,
    kAdaptiveTimeMicroseconds,
    kConnect,
    kIsoString,
    kMicroseconds,
    kNanoseconds,
  };
  enum class Binary { kBytes, kBase64, kBase64UrlSafe, kHex };
  // What becomes of the types that Debezium does not know.
  enum class Unknown { kText, kBytes, kLeftOut };

  std::string prefix;
  bool schemas = false;
  bool key_schemas = false;
  bool tombstones = true;
  bool truncate = false;
  std::string placeholder;
  bool transaction_metadata = false;
  Decimals decimals = Decimals::kPrecise;
  Times times = Times::kAdaptive;
  Binary binary = Binary::kBytes;
  bool intervals_as_strings = false;
  Unknown unknown = Unknown::kText;
  bool precise_unsigned = false;  // MySQL's bigint unsigned is a decimal.
  bool avro = false;  // Then both kinds of schemas are on, though no record carries them.
};

struct Pipeline;

// Reads kafka.debezium, which has passed ApplySchema, for a pipeline that has its tables and the
// rest of its Kafka settings. Adds to `problems`.
[[nodiscard]] DebeziumSpec ReadDebeziumSpec(const nlohmann::json& debezium,
                                            const Pipeline& pipeline,
                                            std::vector<FieldProblem>& problems);

}  // namespace vastcdc
