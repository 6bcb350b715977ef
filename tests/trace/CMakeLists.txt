loaderscope_add_tests(trace_tests
  SOURCES codec_test.cpp packing_test.cpp random_run.cpp state_test.cpp thinning_test.cpp trace_file_test.cpp
  LINKS loaderscope::trace)
