loaderscope_add_library(snapshot PUBLIC loaderscope::findings loaderscope::memory loaderscope::trace)
set_target_properties(loaderscope_snapshot PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
