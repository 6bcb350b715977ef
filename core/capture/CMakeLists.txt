# Shared, so that all of a program's libraries see one table of blocks.
add_library(loaderscope_annotate SHARED checked_memory.c fields.c loader_annotations.c log.c modules.c object_annotations.c)
add_library(loaderscope::annotate ALIAS loaderscope_annotate)
set_target_properties(loaderscope_annotate PROPERTIES
  OUTPUT_NAME loaderscope-annotate C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_compile_definitions(loaderscope_annotate PRIVATE _GNU_SOURCE)
target_link_libraries(loaderscope_annotate PUBLIC loaderscope::wire PRIVATE Threads::Threads)
