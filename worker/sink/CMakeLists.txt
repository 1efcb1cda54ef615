vastcdc_library(sink vastcdc_model vastcdc_spec PkgConfig::rdkafka)
