find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Every library under common/, worker/ and operator/.
get_property(libraries GLOBAL PROPERTY VASTCDC_LIBRARIES)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE ${libraries} nlohmann_json::nlohmann_json GTest::gmock
                                         ${RAPIDCHECK})
target_compile_definitions(unit-tests PRIVATE VASTCDC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(NOT VASTCDC_JUMBO)
  target_precompile_headers(unit-tests PRIVATE support/testing.h)
  set_target_properties(unit-tests PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endif()
