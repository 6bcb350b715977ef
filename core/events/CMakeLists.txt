find_path(PROTOZERO_INCLUDE_DIR protozero/varint.hpp REQUIRED)
loaderscope_add_library(events SOURCES activity.cpp codec.cpp event.cpp field_codec.cpp relay.cpp sink.cpp verdict.cpp
  PUBLIC loaderscope::base)
target_include_directories(loaderscope_events SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})

add_executable(loaderscope_event_generator generator/main.cpp generator/schema.cpp generator/writers.cpp)
target_link_libraries(loaderscope_event_generator PRIVATE loaderscope_common)
target_precompile_headers(loaderscope_event_generator REUSE_FROM loaderscope_core_pch)
set_target_properties(loaderscope_event_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
