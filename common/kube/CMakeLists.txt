vastcdc_library(kube vastcdc_base nlohmann_json::nlohmann_json PkgConfig::yaml OpenSSL::SSL
                ${CPPREST})
# Without this, cpprestsdk defines a macro named U, which breaks fmt.
set_source_files_properties(transport.cc PROPERTIES COMPILE_DEFINITIONS _TURN_OFF_PLATFORM_STRING)
