pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
loaderscope_add_library(record
  SOURCES backlog_watch.cpp child_process.cpp command_names.cpp control_file.cpp debug_info.cpp
          examples.cpp frame_table.cpp function_name.cpp
          gate.cpp gate_keeper.cpp handle_ledger.cpp heap_ledger.cpp
          heap_ledger_aliases.cpp launch.cpp loading_records.cpp log_folder.cpp log_translator.cpp
          pause_cutter.cpp process_log.cpp
          process_meter.cpp process_poller.cpp process_stacks.cpp recorder.cpp recording.cpp recovery.cpp
          sample_files.cpp source_keeper.cpp stack_table.cpp stall_watch.cpp survivors.cpp symbolizer.cpp
          system_files.cpp temporary_folder.cpp trace_home.cpp trace_lease.cpp
          gpu/backward_callers.cpp gpu/batch_fields.cpp gpu/caching_ledger.cpp gpu/gpu_spaces.cpp
          gpu/gpu_translator.cpp gpu/pinned_ledger.cpp
  PUBLIC loaderscope::snapshot loaderscope::trace
  PRIVATE PkgConfig::LIBDW)
set_target_properties(loaderscope_record PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_BUILD_TYPE STREQUAL Debug AND NOT LOADERSCOPE_SANITIZE)
  # Unoptimised, it takes seconds to catch up with `import torch`, in every test that records it.
  target_compile_options(loaderscope_record PRIVATE -O1)
  set_target_properties(loaderscope_record PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
