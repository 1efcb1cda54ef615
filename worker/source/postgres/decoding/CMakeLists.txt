vastcdc_library(decoding vastcdc_model vastcdc_db simdjson::simdjson)
