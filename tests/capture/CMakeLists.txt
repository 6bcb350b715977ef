add_executable(capture_scenarios scenarios.cpp)
target_link_libraries(capture_scenarios PRIVATE loaderscope::annotate loaderscope::annotations Threads::Threads)
target_compile_options(capture_scenarios PRIVATE -O0 -g1 $<$<CXX_COMPILER_ID:Clang>:-gdwarf-aranges>)

loaderscope_add_tests(record_tests
  SOURCES annotate_test.cpp recorded.cpp
  LINKS loaderscope::annotate loaderscope::findings loaderscope::record
  NEEDS capture_scenarios)
