loaderscope_add_tests(loader_tests SOURCES filter_test.cpp scan_test.cpp LINKS loaderscope::survey)
