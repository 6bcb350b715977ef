find_package(nlohmann_json REQUIRED)
add_executable(loaderscope
  batch_file.cpp
  check_command.cpp
  dataset_output.cpp
  doctor_command.cpp
  example_command.cpp
  info_command.cpp
  main.cpp
  predict_command.cpp
  record_command.cpp
  run_command.cpp
  run_files.cpp
  run_tally.cpp
  sample_command.cpp
  sharing_commands.cpp
  signal_relay.cpp
  snapshot_commands.cpp
  stop_signal.cpp
  terminal.cpp
  trace_commands.cpp
  window_command.cpp
)
target_link_libraries(loaderscope PRIVATE
  loaderscope_options
  loaderscope::export
  loaderscope::formats
  loaderscope::loader
  loaderscope::record
  loaderscope::report
  loaderscope::snapshot
  loaderscope::trace
  nlohmann_json::nlohmann_json
)
target_precompile_headers(loaderscope REUSE_FROM loaderscope_core_pch)
add_dependencies(loaderscope loaderscope_examples loaderscope_preload)
add_dependencies(loaderscope loaderscope_bindings loaderscope_readers)
