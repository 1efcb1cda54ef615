add_subdirectory(decoding)
add_subdirectory(schema)
vastcdc_library(mysql vastcdc_mysql_schema)
