loaderscope_add_tests(record_tests SOURCES examples_test.cpp pause_test.cpp process_pages_test.cpp recorder_test.cpp system_files_test.cpp
  NEEDS loaderscope_examples)
