file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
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
    finding_kind.cpp
    rule_set.cpp
    statistics.cpp
    wording.cpp
    loader_groups.cpp repeats.cpp sample_ledger.cpp shortfall.cpp
    ${rules}
  PUBLIC loaderscope::predict loaderscope::state)
# The rules share nearly all of their headers and containers, which one translation unit compiles only once.
set_target_properties(loaderscope_findings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
