loaderscope_add_tests(trace_tests
  SOURCES following_test.cpp ledger_chart_test.cpp long_run_test.cpp queries_test.cpp released_traces_test.cpp workbench_test.cpp
  LINKS loaderscope::workbench NEEDS loaderscope_examples)
