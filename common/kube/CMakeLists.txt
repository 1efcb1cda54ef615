vastcdc_library(kube vastcdc_http nlohmann_json::nlohmann_json PkgConfig::yaml ${CCTZ})
