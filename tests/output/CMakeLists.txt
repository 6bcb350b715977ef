loaderscope_add_tests(findings_tests SOURCES report_test.cpp LINKS loaderscope::output)
