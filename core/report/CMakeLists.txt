find_package(nlohmann_json REQUIRED)
loaderscope_add_library(report
  SOURCES json_report.cpp judged_recording.cpp merging.cpp output_guard.cpp part_kinship.cpp part_survey.cpp
          part_verdicts.cpp report.cpp run_comparison.cpp run_profile.cpp text_report.cpp
  PUBLIC loaderscope::findings loaderscope::loader loaderscope::record loaderscope::trace nlohmann_json::nlohmann_json)
