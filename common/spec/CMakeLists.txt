vastcdc_library(spec vastcdc_base nlohmann_json::nlohmann_json PkgConfig::yaml PkgConfig::re2 ${CCTZ})

set(crd_path ${PROJECT_SOURCE_DIR}/crds/cdcpipelines.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${crd_path})
file(READ ${crd_path} crd)
file(CONFIGURE OUTPUT crd.inc CONTENT "R\"crd(@crd@)crd\"" @ONLY)
target_include_directories(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# The standard promises only 64 KiB for a literal. Both compilers take more.
target_compile_options(${library} PRIVATE -Wno-overlength-strings)
