vastcdc_library(sink vastcdc_format vastcdc_subscription vastcdc_status vastcdc_http
                PkgConfig::rdkafka PkgConfig::krb5)
