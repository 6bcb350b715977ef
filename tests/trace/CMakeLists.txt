loaderscope_add_tests(trace_tests
  SOURCES codec_test.cpp packing_test.cpp random_run.cpp state_test.cpp thinning_test.cpp trace_file_test.cpp
  LINKS loaderscope::trace)

add_executable(print_records print_records.cpp)
target_link_libraries(print_records PRIVATE loaderscope_common loaderscope::trace)
