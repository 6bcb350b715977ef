# A libFuzzer program for each family of parsers. scripts/fuzz builds and runs them.
loaderscope_add_library(fuzz_support SOURCES fuzz_support.cpp PUBLIC loaderscope::datasets)

foreach(name arrays detection filter mds megatron messages names npz pickle pictures records replies snapshot sounds text
             webdataset zip)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE loaderscope::fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(fuzz_${name} REUSE_FROM loaderscope_core_pch)
endforeach()
target_link_libraries(fuzz_filter PRIVATE loaderscope::survey)
target_link_libraries(fuzz_snapshot PRIVATE loaderscope::snapshot)
