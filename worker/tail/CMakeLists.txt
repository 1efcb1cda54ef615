vastcdc_library(tail vastcdc_format vastcdc_subscription simdjson::simdjson)
