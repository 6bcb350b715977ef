pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
loaderscope_add_library(trace
  SOURCES bounded_trace.cpp checkpoint.cpp chunk.cpp event_packing.cpp outline.cpp thinning.cpp trace_reader.cpp trace_writer.cpp
  PUBLIC loaderscope::state
  PRIVATE PkgConfig::ZSTD PkgConfig::XXHASH)
