find_package(benchmark REQUIRED)

add_executable(bench-consume tools/consume.cc)
target_link_libraries(bench-consume PRIVATE vastcdc_base PkgConfig::rdkafka)

add_library(bench-no-settings MODULE tools/no_settings.cc)
target_link_libraries(bench-no-settings PRIVATE PkgConfig::rdkafka)
set_target_properties(bench-no-settings PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

file(GLOB micro CONFIGURE_DEPENDS micro/*.cc)
add_executable(bench-micro ${micro} ${PROJECT_SOURCE_DIR}/tests/unit/source/wire.cc)
target_link_libraries(bench-micro PRIVATE vastcdc_cli benchmark::benchmark_main)
# The library's macros use __COUNTER__, of which clang warns.
target_compile_options(bench-micro PRIVATE -Wno-pedantic)
