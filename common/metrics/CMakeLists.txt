vastcdc_library(metrics vastcdc_base PkgConfig::prometheus PkgConfig::libevent)
