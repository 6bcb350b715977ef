loaderscope_add_library(memory
  SOURCES allocator.cpp allocator_settings.cpp block_cache.cpp buffer.cpp caching_allocator.cpp copy.cpp
          memory_system.cpp paper_source.cpp power_of_two_allocator.cpp
  PUBLIC loaderscope::device loaderscope::events)
set_target_properties(loaderscope_memory PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
