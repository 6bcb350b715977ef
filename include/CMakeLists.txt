# The public annotation API. This folder builds and installs by itself too, with nothing but a C compiler.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(loaderscope-annotate LANGUAGES C)
endif()

add_library(loaderscope_annotate INTERFACE)
add_library(loaderscope::annotate ALIAS loaderscope_annotate)
set_target_properties(loaderscope_annotate PROPERTIES EXPORT_NAME annotate)
target_include_directories(loaderscope_annotate INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_link_libraries(loaderscope_annotate INTERFACE ${CMAKE_DL_LIBS})

add_library(loaderscope_bindings SHARED bindings.c)
set_target_properties(loaderscope_bindings PROPERTIES OUTPUT_NAME loaderscope-annotate C_STANDARD 11)
target_link_libraries(loaderscope_bindings PRIVATE ${CMAKE_DL_LIBS})

install(DIRECTORY loaderscope DESTINATION include COMPONENT annotate)
install(TARGETS loaderscope_bindings LIBRARY DESTINATION lib COMPONENT annotate)
install(TARGETS loaderscope_annotate EXPORT loaderscope-config)
install(EXPORT loaderscope-config NAMESPACE loaderscope:: DESTINATION lib/cmake/loaderscope COMPONENT annotate)
