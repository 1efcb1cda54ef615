vastcdc_library(cli vastcdc_postgres vastcdc_mysql vastcdc_ddl vastcdc_debezium vastcdc_wal2json
                vastcdc_verify vastcdc_check vastcdc_import vastcdc_tail vastcdc_overview
                CLI11::CLI11)

add_executable(vastcdc main.cc)
target_link_libraries(vastcdc PRIVATE vastcdc_cli)
target_compile_definitions(vastcdc PRIVATE VASTCDC_VERSION="${PROJECT_VERSION}")

if(VASTCDC_SANITIZE STREQUAL "thread")
  add_library(c11_threads OBJECT ${PROJECT_SOURCE_DIR}/tests/chaos/c11_threads.cc)
  target_link_libraries(vastcdc PRIVATE c11_threads)
endif()
