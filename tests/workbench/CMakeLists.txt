loaderscope_add_tests(trace_tests
  SOURCES annotations_test.cpp following_test.cpp reading_text_test.cpp sample_views_test.cpp workbench_test.cpp
  LINKS loaderscope::workbench NEEDS loaderscope_examples)
