find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)

add_executable(loaderscope-gui main.cpp web_address.cpp)
target_link_libraries(loaderscope-gui PRIVATE loaderscope_options loaderscope_web)
target_precompile_headers(loaderscope-gui REUSE_FROM loaderscope_ui_pch)
add_dependencies(loaderscope-gui loaderscope loaderscope_examples loaderscope_readers)
