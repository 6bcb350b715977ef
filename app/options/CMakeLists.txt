find_package(CLI11 REQUIRED)
# Shared by the command line and the window, so that CLI11 is compiled once.
loaderscope_find_sources(sources)
add_library(loaderscope_options STATIC ${sources})
set_target_properties(loaderscope_options PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(loaderscope_options PUBLIC loaderscope_common loaderscope::base PRIVATE loaderscope::device CLI11::CLI11)
target_compile_definitions(loaderscope_options PRIVATE LOADERSCOPE_VERSION="${PROJECT_VERSION}")
