loaderscope_add_tests(trace_tests
  SOURCES following_test.cpp sample_views_test.cpp workbench_test.cpp
  LINKS loaderscope::workbench NEEDS loaderscope_examples)
