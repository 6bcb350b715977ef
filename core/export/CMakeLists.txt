pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
loaderscope_add_library(export
  SOURCES dot_export.cpp html_pictures.cpp html_report.cpp perfetto_export.cpp sqlite_export.cpp
  PUBLIC loaderscope::analysis loaderscope::report
  PRIVATE PkgConfig::SQLITE)
