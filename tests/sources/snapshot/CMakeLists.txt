loaderscope_add_tests(trace_tests SOURCES made_snapshot.cpp snapshot_test.cpp LINKS loaderscope::views loaderscope::snapshot)
