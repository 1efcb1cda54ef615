# A library of its own, so that it is in the compile database of any build with tests.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz-targets PUBLIC vastcdc_postgres vastcdc_mysql vastcdc_canal
                                          vastcdc_debezium vastcdc_wal2json vastcdc_tail)

if(VASTCDC_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz-targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
