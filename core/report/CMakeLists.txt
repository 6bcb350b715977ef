find_package(nlohmann_json REQUIRED)
loaderscope_add_library(report
  SOURCES json_report.cpp output_guard.cpp report.cpp text_report.cpp
  PUBLIC loaderscope::findings loaderscope::loader loaderscope::trace nlohmann_json::nlohmann_json)
