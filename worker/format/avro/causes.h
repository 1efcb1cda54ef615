#pragma once

#include "common/base/error.h"

namespace vastcdc::avro {

inline constexpr Cause kRegistryUnreachable{
    "SchemaRegistryUnreachable", Recovery::kRetry,
    "Check that the registry runs, and that kafka.schemaRegistry has its address and its CA."};
inline constexpr Cause kRegistryDenied{
    "SchemaRegistryDenied", Recovery::kNeedsPerson,
    "Correct the user and password in kafka.schemaRegistry, or let that user read and write the "
    "subjects of the pipeline's topics."};
inline constexpr Cause kRegistryMisconfigured{
    "SchemaRegistryMisconfigured", Recovery::kNeedsPerson,
    "Correct kafka.schemaRegistry. Its url must lead to Confluent's API, which in Apicurio has a "
    "path such as /apis/ccompat/v6."};
inline constexpr Cause kSchemaRefused{
    "SchemaRefused", Recovery::kNeedsPerson,
    "Once its consumers can read the new schema, relax the subject's compatibility in the "
    "registry. Or hide the column with a rule, or give the table another topic."};
inline constexpr Cause kNameCollision{
    "AvroNameCollision", Recovery::kNeedsPerson,
    "Give one of them another name with a rule's rename.columns."};

// `check` warns of this.
inline constexpr Cause kPasswordInTheClear{"SchemaRegistryWithoutTls", Recovery::kNeedsPerson,
                                           "Use an https address in kafka.schemaRegistry.url."};

}  // namespace vastcdc::avro
