find_package(nlohmann_json REQUIRED)
add_executable(loaderscope
  check_command.cpp
  dataset_output.cpp
  info_command.cpp
  main.cpp
  sample_command.cpp
  terminal.cpp
  window_command.cpp
)
target_link_libraries(loaderscope PRIVATE
  loaderscope_options
  loaderscope::formats
  loaderscope::trace
  nlohmann_json::nlohmann_json
)
target_precompile_headers(loaderscope REUSE_FROM loaderscope_core_pch)
