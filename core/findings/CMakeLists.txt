add_subdirectory(predict)

loaderscope_add_library(findings PUBLIC loaderscope::predict loaderscope::trace)
# The rules share nearly all of their headers and containers, which one translation unit compiles only once.
set_target_properties(loaderscope_findings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
