pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
loaderscope_add_library(base
  SOURCES atomic_file.cpp checksum.cpp dtype.cpp error.cpp file.cpp launcher.cpp locations.cpp shape.cpp units.cpp
  PUBLIC loaderscope::wire
  PRIVATE PkgConfig::ISAL)
