vastcdc_library(base fmt::fmt spdlog::spdlog OpenSSL::Crypto Threads::Threads)
