pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
loaderscope_add_library(survey
  SOURCES
    chart_memory.cpp charts.cpp filter.cpp filter_parser.cpp filter_tokens.cpp measure.cpp sample_facts.cpp
    sample_set.cpp scan.cpp schema.cpp survey.cpp tally.cpp
  PUBLIC loaderscope::formats
  PRIVATE PkgConfig::ZSTD)
