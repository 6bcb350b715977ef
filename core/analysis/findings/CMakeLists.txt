loaderscope_add_library(findings
  SOURCES
    deliveries.cpp freed_blocks.cpp gpu_pressure.cpp kept_verdict.cpp registry.cpp rule_set.cpp statistics.cpp wording.cpp
    rules/bad_sample.cpp
    rules/dangling_alias.cpp
    rules/double_free.cpp
    rules/gpu_fragmentation.cpp
    rules/gpu_growth.cpp
    rules/gpu_out_of_memory.cpp
    rules/leak.cpp
    rules/missing_samples.cpp
    rules/padding_waste.cpp
    rules/pageable_transfer.cpp
    rules/retained_batches.cpp
    rules/straggler.cpp
  PUBLIC loaderscope::predict loaderscope::state)
# The rules share nearly all of their headers and containers, which one translation unit compiles only once.
set_target_properties(loaderscope_findings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
