vastcdc_library(db vastcdc_state PkgConfig::libpq OpenSSL::SSL)
