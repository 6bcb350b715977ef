# Compiles HEADERS once, for every target that names NAME in target_precompile_headers(REUSE_FROM).
function(loaderscope_add_precompiled_header name)
  cmake_parse_arguments(ARG "" "" "HEADERS;LINKS" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
  target_precompile_headers(${name} PRIVATE ${ARG_HEADERS})
endfunction()

add_library(loaderscope_common INTERFACE)
target_include_directories(loaderscope_common INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(loaderscope_common INTERFACE fmt::fmt tl::expected Threads::Threads)

set(LOADERSCOPE_COMMON_HEADERS
  <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <memory> <mutex>
  <optional> <set> <span> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>
  <fmt/format.h> <tl/expected.hpp>)
loaderscope_add_precompiled_header(loaderscope_core_pch HEADERS ${LOADERSCOPE_COMMON_HEADERS} LINKS loaderscope_common)

# The .cpp files in this folder and below it, except in folders that have a CMakeLists.txt of their own.
function(loaderscope_find_sources result)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE others RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(FILTER others INCLUDE REGEX /)
  foreach(other ${others})
    cmake_path(GET other PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX ^${folder}/)
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# A Qt-free static library, loaderscope_NAME, also known as loaderscope::NAME. SOURCES defaults to the folder's.
function(loaderscope_add_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_SOURCES)
    loaderscope_find_sources(ARG_SOURCES)
  endif()
  add_library(loaderscope_${name} STATIC ${ARG_SOURCES})
  add_library(loaderscope::${name} ALIAS loaderscope_${name})
  target_link_libraries(loaderscope_${name} PUBLIC loaderscope_common ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_precompile_headers(loaderscope_${name} REUSE_FROM loaderscope_core_pch)
  set_target_properties(loaderscope_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endfunction()
