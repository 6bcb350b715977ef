pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
loaderscope_add_library(survey PUBLIC loaderscope::datasets
  PRIVATE PkgConfig::ZSTD)
