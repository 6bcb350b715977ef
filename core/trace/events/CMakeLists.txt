find_path(PROTOZERO_INCLUDE_DIR protozero/varint.hpp REQUIRED)
loaderscope_add_library(events PUBLIC loaderscope::base)
target_include_directories(loaderscope_events SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})

add_subdirectory(generator)
