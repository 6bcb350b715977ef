pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
loaderscope_add_library(record
  SOURCES child_process.cpp examples.cpp function_name.cpp log_folder.cpp process_log.cpp recorder.cpp stack_table.cpp
          symbolizer.cpp temporary_folder.cpp
  PUBLIC loaderscope::trace
  PRIVATE PkgConfig::LIBDW)
set_target_properties(loaderscope_record PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
