add_subdirectory(wire)

pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
loaderscope_add_library(base PUBLIC loaderscope::wire
  PRIVATE PkgConfig::ISAL)
