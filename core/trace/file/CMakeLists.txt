pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
loaderscope_add_library(trace PUBLIC loaderscope::state
  PRIVATE PkgConfig::ZSTD PkgConfig::XXHASH)
