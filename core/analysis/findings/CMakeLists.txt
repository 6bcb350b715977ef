loaderscope_add_library(findings
  SOURCES
    causes.cpp
    deliveries.cpp
    freed_blocks.cpp
    gpu_levels.cpp gpu_pressure.cpp
    incidents.cpp
    handle_faults.cpp
    level_series.cpp
    limits.cpp
    load_failures.cpp
    processes.cpp
    registry.cpp
    rule_set.cpp
    statistics.cpp
    wording.cpp
    loader_groups.cpp repeats.cpp sample_ledger.cpp shortfall.cpp
    rules/bad_sample.cpp
    rules/copy_on_write_growth.cpp
    rules/crash.cpp
    rules/dangling_alias.cpp
    rules/descriptor_growth.cpp
    rules/double_free.cpp
    rules/duplicate_samples.cpp
    rules/gpu_fragmentation.cpp
    rules/gpu_growth.cpp
    rules/gpu_out_of_memory.cpp
    rules/hang.cpp
    rules/input_stall.cpp
    rules/leak.cpp
    rules/mismatched_free.cpp
    rules/missing_samples.cpp
    rules/padding_waste.cpp
    rules/pageable_transfer.cpp
    rules/repeated_randomness.cpp
    rules/retained_batches.cpp
    rules/same_order_every_epoch.cpp
    rules/shared_memory_pressure.cpp
    rules/straggler.cpp
    rules/thread_oversubscription.cpp
    rules/uneven_ranks.cpp
    rules/worker_died.cpp
    rules/worker_restart_cost.cpp
  PUBLIC loaderscope::predict loaderscope::state)
# The rules share nearly all of their headers and containers, which one translation unit compiles only once.
set_target_properties(loaderscope_findings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
