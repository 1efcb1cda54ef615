add_subdirectory(base)
add_subdirectory(spec)
add_subdirectory(db)
add_subdirectory(kube)
