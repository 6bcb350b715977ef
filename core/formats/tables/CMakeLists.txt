find_package(simdjson REQUIRED)

# What the program shares with the readers that run in processes of their own.
loaderscope_add_library(rows SOURCES field_list.cpp reader_protocol.cpp PUBLIC loaderscope::base)

target_sources(loaderscope_formats PRIVATE
  caffe_messages.cpp csv_cells.cpp csv_layout.cpp csv_syntax.cpp hugging_face.cpp json_syntax.cpp lmdb.cpp manifest.cpp
  reader_pool.cpp reader_process.cpp scanned_entries.cpp table_formats.cpp table_shard.cpp text_formats.cpp
  text_shard.cpp)
target_link_libraries(loaderscope_formats PRIVATE loaderscope::rows simdjson::simdjson)

add_subdirectory(programs)
