vastcdc_library(db vastcdc_base vastcdc_spec PkgConfig::libpq OpenSSL::SSL)
