vastcdc_library(base fmt::fmt spdlog::spdlog OpenSSL::Crypto Threads::Threads
                nlohmann_json::nlohmann_json)
target_link_libraries(${library} PRIVATE simdjson::simdjson PkgConfig::zstd)
