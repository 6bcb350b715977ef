find_path(PROTOZERO_INCLUDE_DIR protozero/varint.hpp REQUIRED)
loaderscope_add_library(events SOURCES activity.cpp codec.cpp event.cpp field_codec.cpp relay.cpp sink.cpp
  PUBLIC loaderscope::base)
target_include_directories(loaderscope_events SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})
