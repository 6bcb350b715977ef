find_package(nlohmann_json REQUIRED)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
loaderscope_add_library(output
  PUBLIC loaderscope::loader loaderscope::sources loaderscope::views nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::SQLITE)
