vastcdc_library(canal vastcdc_format vastcdc_spec simdjson::simdjson)
target_include_directories(${library} SYSTEM PRIVATE ${PROTOZERO})
