loaderscope_add_library(predict PUBLIC loaderscope::memory loaderscope::state)
set_target_properties(loaderscope_predict PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
