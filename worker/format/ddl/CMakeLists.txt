vastcdc_library(ddl vastcdc_canal vastcdc_debezium)
target_compile_definitions(${library} PRIVATE VASTCDC_VERSION="${PROJECT_VERSION}")
