add_executable(capture_scenarios scenarios.cpp)
target_link_libraries(capture_scenarios PRIVATE loaderscope::annotate loaderscope::annotations Threads::Threads)
target_compile_options(capture_scenarios PRIVATE -O0 -g1 $<$<CXX_COMPILER_ID:Clang>:-gdwarf-aranges>)

# A walk leaves out the frames of the library that makes it, so that cannot be the tests' executable.
set(walker_sources code_lives.c known_walks.c python_frames.c unwind.c)
list(TRANSFORM walker_sources PREPEND ${PROJECT_SOURCE_DIR}/core/capture/)
add_library(capture_walker SHARED ${walker_sources})
set_target_properties(capture_walker PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET default UNITY_BUILD OFF)
target_compile_definitions(capture_walker PRIVATE _GNU_SOURCE)
target_compile_options(capture_walker PRIVATE -O2)
target_link_options(capture_walker PRIVATE -static-libgcc -Wl,--exclude-libs,ALL)
target_link_libraries(capture_walker PRIVATE loaderscope::wire)

add_library(walked_frames STATIC walked_frames.cpp)
target_include_directories(walked_frames PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(walked_frames PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)

loaderscope_add_tests(record_tests
  SOURCES annotate_test.cpp known_walks_test.cpp recorded.cpp
  LINKS loaderscope::annotate loaderscope::findings loaderscope::record capture_walker walked_frames
  NEEDS capture_scenarios)
