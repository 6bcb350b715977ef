target_sources(loaderscope_formats PRIVATE duplicate_finder.cpp field_notes.cpp sample_list.cpp uneven_shards.cpp)
