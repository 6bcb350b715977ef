find_package(simdjson REQUIRED)

# What the program shares with the readers that run in processes of their own.
loaderscope_add_library(rows SOURCES field_list.cpp PUBLIC loaderscope::base)

target_sources(loaderscope_formats PRIVATE
  csv_cells.cpp csv_layout.cpp csv_syntax.cpp json_syntax.cpp manifest.cpp text_formats.cpp text_shard.cpp)
target_link_libraries(loaderscope_formats PRIVATE loaderscope::rows simdjson::simdjson)
