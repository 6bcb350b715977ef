loaderscope_add_tests(trace_tests SOURCES queries_test.cpp released_traces_test.cpp workbench_test.cpp
  LINKS loaderscope::workbench NEEDS loaderscope_examples)
