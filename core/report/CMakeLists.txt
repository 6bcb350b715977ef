find_package(nlohmann_json REQUIRED)
loaderscope_add_library(report
  SOURCES json_report.cpp report.cpp text_report.cpp
  PUBLIC loaderscope::findings loaderscope::trace nlohmann_json::nlohmann_json)
