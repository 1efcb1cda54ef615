vastcdc_library(debezium vastcdc_avro vastcdc_format vastcdc_spec simdjson::simdjson)
target_compile_definitions(${library} PRIVATE VASTCDC_VERSION="${PROJECT_VERSION}")
# Intervals are summed in floating point, which must round as Java's does.
target_compile_options(${library} PRIVATE -ffp-contract=off)
