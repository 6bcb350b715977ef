loaderscope_add_tests(engine_tests SOURCES file_test.cpp handle_test.cpp units_test.cpp LINKS loaderscope::base)
# In a unity build GCC takes each source for a header, where a file-local type would be a fault.
target_compile_options(engine_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
