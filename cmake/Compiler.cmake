set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# At -O3, g++ 12 warns of overlaps in std::string that do not exist.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# Line numbers are all that a sanitizer's report needs, and they compile much faster.
set(CMAKE_CXX_FLAGS_DEBUG "-g1 -D_GLIBCXX_ASSERTIONS")

# A folder is one translation unit, because nearly all the time of the compiler and of clang-tidy
# goes into library headers. VASTCDC_JUMBO makes the units larger still.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${VASTCDC_WERROR}>:-Werror>
                    -fstack-protector-strong)
if(VASTCDC_SANITIZE)
  add_compile_options(-fsanitize=${VASTCDC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${VASTCDC_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

# Makes the sources in and below the current folder the library vastcdc_NAME, except those of a
# subfolder that has its own CMakeLists.txt. The other arguments are what the library uses.
# Sets `library` to the target that compiles them, of which a jumbo build's name is only an alias.
function(vastcdc_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  file(GLOB others */CMakeLists.txt)
  foreach(other ${others})
    cmake_path(GET other PARENT_PATH folder)
    file(GLOB_RECURSE theirs ${folder}/*.cc)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")

  set(library vastcdc_${name})
  set(uses ${ARGN})
  if(VASTCDC_JUMBO)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    string(REGEX MATCH "^[^/]+" top ${folder})
    set(library jumbo_${top})
    list(FILTER uses EXCLUDE REGEX "^vastcdc_")
    if(NOT top STREQUAL "common")
      list(APPEND uses jumbo_common)
    endif()
  endif()
  if(NOT TARGET ${library})
    add_library(${library} STATIC)
    set_property(GLOBAL APPEND PROPERTY VASTCDC_LIBRARIES ${library})
  endif()
  if(VASTCDC_JUMBO)
    add_library(vastcdc_${name} ALIAS ${library})
  endif()
  target_sources(${library} PRIVATE ${sources})
  target_link_libraries(${library} PUBLIC ${uses})
  set(library ${library} PARENT_SCOPE)
endfunction()
