find_package(nlohmann_json REQUIRED)
loaderscope_add_library(report
  SOURCES json_report.cpp judged_recording.cpp output_guard.cpp report.cpp text_report.cpp
  PUBLIC loaderscope::findings loaderscope::loader loaderscope::record loaderscope::trace nlohmann_json::nlohmann_json)
