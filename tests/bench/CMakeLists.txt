find_package(benchmark REQUIRED)

add_executable(bench-discard tools/discard.cc)
target_link_libraries(bench-discard PRIVATE vastcdc_base PkgConfig::libpq)

add_executable(bench-consume tools/consume.cc)
target_link_libraries(bench-consume PRIVATE vastcdc_base PkgConfig::rdkafka)

file(GLOB micro CONFIGURE_DEPENDS micro/*.cc)
add_executable(bench-micro ${micro} ${PROJECT_SOURCE_DIR}/tests/unit/source/wire.cc)
target_link_libraries(bench-micro PRIVATE vastcdc_cli benchmark::benchmark_main)
# The library's macros use __COUNTER__, of which clang warns.
target_compile_options(bench-micro PRIVATE -Wno-pedantic)
