vastcdc_library(mysql_decoding vastcdc_model vastcdc_db PkgConfig::zlib PkgConfig::zstd)
