add_subdirectory(model)
add_subdirectory(format)
add_subdirectory(source/postgres)
