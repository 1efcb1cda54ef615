vastcdc_library(db vastcdc_state PkgConfig::libpq PkgConfig::mariadb OpenSSL::SSL)
