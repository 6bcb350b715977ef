add_subdirectory(snapshot)
add_subdirectory(record)
loaderscope_add_library(sources PUBLIC loaderscope::record loaderscope::snapshot)
