cmake_minimum_required(VERSION 3.25)
project(loaderscope VERSION 0.1.0 DESCRIPTION "A debugger for machine-learning data loaders" LANGUAGES C CXX)

option(LOADERSCOPE_GUI "Build the window (needs Qt 6)" ON)
option(LOADERSCOPE_CUDA "Build the CUDA device where the toolkit is found" ON)
option(LOADERSCOPE_TESTS "Build the tests (needs Qt Test)" OFF)
option(LOADERSCOPE_FUZZ "Build the fuzz programs and nothing else (needs Clang)" OFF)
set(LOADERSCOPE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

include(cmake/Prerequisites.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(include)
add_subdirectory(python)

if(LOADERSCOPE_FUZZ)
  add_subdirectory(core EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz)
  return()
endif()

add_subdirectory(core)
if(LOADERSCOPE_GUI)
  add_subdirectory(ui)
  add_subdirectory(bench)
endif()
add_subdirectory(app)
# These spend their time in Qt and in the other libraries, so optimising them harder only delays the first start.
# None may go down to -O0: the whole program gets the first copy of each template that the linker meets, std::string's
# included. Without the second flag GCC refuses the precompiled header.
foreach(target loaderscope loaderscope_export loaderscope_options loaderscope_report loaderscope_ui loaderscope_workbench)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O1;-fexpensive-optimizations>")
  endif()
endforeach()
include(cmake/Install.cmake)
if(LOADERSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
