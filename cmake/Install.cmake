# The programs find their parts by relative paths, so an installation has the layout of a build.
install(TARGETS loaderscope RUNTIME DESTINATION bin)
if(LOADERSCOPE_GUI)
  install(TARGETS loaderscope-gui RUNTIME DESTINATION bin OPTIONAL)
endif()
install(TARGETS loaderscope_annotations loaderscope_preload LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/loaderscope DESTINATION libexec USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)
