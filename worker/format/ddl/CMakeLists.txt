vastcdc_library(ddl vastcdc_canal)
target_compile_definitions(${library} PRIVATE VASTCDC_VERSION="${PROJECT_VERSION}")
