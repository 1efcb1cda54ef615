cmake_minimum_required(VERSION 3.25)
project(vastcdc VERSION 0.1.0 LANGUAGES CXX)

set(VASTCDC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(VASTCDC_TESTS "Build the unit tests" OFF)
option(VASTCDC_BENCH "Build the benchmarks' programs" OFF)
# Less work in all, but every change recompiles much, and few cores are used.
option(VASTCDC_JUMBO "Compile common, worker, operator and the unit tests as one unit each" OFF)
# Off for users, since each new compiler brings new warnings.
option(VASTCDC_WERROR "Treat warnings as errors" ${VASTCDC_TESTS})

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(common)
add_subdirectory(worker)
add_subdirectory(operator)
include(cmake/Install.cmake)
if(VASTCDC_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
if(VASTCDC_BENCH)
  add_subdirectory(tests/bench)
endif()
