find_package(hwy REQUIRED)
loaderscope_add_library(loader PUBLIC loaderscope::data loaderscope::datasets
  PRIVATE hwy::hwy)
# Its vector code is unusably slow without inlining, and Highway includes the file from itself.
set_source_files_properties(transforms/resample.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
