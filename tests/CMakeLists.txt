find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
find_package(rapidcheck REQUIRED)
# Qt's per-folder QT_TESTCASE_* definitions would keep folders from sharing a precompiled header.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

add_library(loaderscope_test_common INTERFACE)
target_link_libraries(loaderscope_test_common INTERFACE loaderscope_common Qt6::Test)
target_compile_definitions(loaderscope_test_common INTERFACE QT_NO_KEYWORDS)
loaderscope_add_precompiled_header(loaderscope_test_pch
  HEADERS ${LOADERSCOPE_COMMON_HEADERS} <QTest> <QTemporaryDir> LINKS loaderscope_test_common)

# The checkout's path is in a file of its own, since it would keep ccache from sharing any other.
file(CONFIGURE OUTPUT tests_folder.c CONTENT "const char* loaderscope_tests_folder = \"${CMAKE_CURRENT_SOURCE_DIR}\";\n")
add_library(loaderscope_tests_folder STATIC ${CMAKE_CURRENT_BINARY_DIR}/tests_folder.c)

add_library(loaderscope_test_support STATIC support/suite.cpp)
target_link_libraries(loaderscope_test_support PUBLIC loaderscope_test_common loaderscope::base loaderscope_tests_folder)
target_precompile_headers(loaderscope_test_support REUSE_FROM loaderscope_test_pch)

# Adds test classes to an executable that several folders may share. FOO_BAR_test.cpp holds the class FooBarTest,
# which CTest runs as FOLDER/FOO_BAR. Other SOURCES are helpers. LABEL defaults to "core", which sanitizers cover.
function(loaderscope_add_tests executable)
  cmake_parse_arguments(ARG "" "LABEL;MAIN;PCH" "SOURCES;LINKS;NEEDS" ${ARGN})
  if(NOT ARG_LABEL)
    set(ARG_LABEL core)
  endif()
  if(NOT ARG_MAIN)
    set(ARG_MAIN ${PROJECT_SOURCE_DIR}/tests/support/main.cpp)
  endif()
  if(NOT ARG_PCH)
    set(ARG_PCH loaderscope_test_pch)
  endif()
  if(NOT TARGET ${executable})
    add_executable(${executable} ${ARG_MAIN})
    set_target_properties(${executable} PROPERTIES AUTOMOC ON)
    target_link_libraries(${executable} PRIVATE loaderscope_test_support)
    target_precompile_headers(${executable} REUSE_FROM ${ARG_PCH})
    # Optimising tests' own code only slows the build.
    target_compile_options(${executable} PRIVATE -O0)
  endif()
  target_sources(${executable} PRIVATE ${ARG_SOURCES})
  target_link_libraries(${executable} PRIVATE ${ARG_LINKS})
  if(ARG_NEEDS)
    add_dependencies(${executable} ${ARG_NEEDS})
  endif()
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(source ${ARG_SOURCES})
    if(source MATCHES "([a-z0-9_]+)_test\\.cpp$")
      add_test(NAME ${folder}/${CMAKE_MATCH_1} COMMAND ${executable} ${CMAKE_MATCH_1})
      set_tests_properties(${folder}/${CMAKE_MATCH_1} PROPERTIES LABELS ${ARG_LABEL} TIMEOUT 300)
    endif()
  endforeach()
endfunction()
target_compile_options(loaderscope_test_pch PRIVATE -O0)
target_compile_options(loaderscope_test_support PRIVATE -O0)

foreach(folder base trace capture datasets datasets/tables datasets/survey engine/device engine/memory engine/data
               engine/loader findings sources/snapshot sources/record sources/merging views output workbench gpu_stand_in)
  add_subdirectory(${folder})
endforeach()
if(LOADERSCOPE_GUI)
  add_subdirectory(ui)
endif()
