cmake_minimum_required(VERSION 3.25)
project(vastcdc VERSION 0.1.0 LANGUAGES CXX)

set(VASTCDC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(VASTCDC_TESTS "Build the unit tests" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(common)
add_subdirectory(worker)
add_subdirectory(operator)
if(VASTCDC_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
