add_library(loaderscope_wire INTERFACE)
add_library(loaderscope::wire ALIAS loaderscope_wire)
target_include_directories(loaderscope_wire INTERFACE ${PROJECT_SOURCE_DIR})
