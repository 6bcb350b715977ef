loaderscope_add_tests(engine_tests
  SOURCES allocator_settings_test.cpp allocator_test.cpp block_cache_test.cpp recorded_memory.cpp
  LINKS loaderscope::memory)
