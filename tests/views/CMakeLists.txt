loaderscope_add_tests(trace_tests
  SOURCES ledger_chart_test.cpp long_run_test.cpp queries_test.cpp released_traces_test.cpp LINKS loaderscope::views)
