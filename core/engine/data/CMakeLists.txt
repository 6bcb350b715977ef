loaderscope_add_library(data PUBLIC loaderscope::memory)
set_target_properties(loaderscope_data PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
