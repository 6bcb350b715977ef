loaderscope_add_tests(loader_tests SOURCES filter_test.cpp scan_test.cpp LINKS loaderscope::survey)
loaderscope_add_tests(trace_tests SOURCES sample_views_test.cpp LINKS loaderscope::workbench)
