loaderscope_add_library(memory PUBLIC loaderscope::device loaderscope::events)
set_target_properties(loaderscope_memory PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
