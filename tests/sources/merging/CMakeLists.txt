loaderscope_add_tests(findings_tests SOURCES merging_test.cpp LINKS loaderscope::sources)
