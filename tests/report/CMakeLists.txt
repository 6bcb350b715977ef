loaderscope_add_tests(findings_tests SOURCES merging_test.cpp report_test.cpp LINKS loaderscope::report)
