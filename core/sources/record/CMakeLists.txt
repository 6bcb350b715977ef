pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
loaderscope_add_library(record PUBLIC loaderscope::snapshot loaderscope::trace
  PRIVATE PkgConfig::LIBDW loaderscope_page_reader)
set_target_properties(loaderscope_record PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_BUILD_TYPE STREQUAL Debug AND NOT LOADERSCOPE_SANITIZE)
  # Unoptimised, it takes seconds to catch up with `import torch`, in every test that records it.
  target_compile_options(loaderscope_record PRIVATE -O1)
  set_target_properties(loaderscope_record PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
