# The programs find their parts by relative paths, so an installation has the layout of a build, and can be moved.
# Readers and examples are installed by their own folders.
install(TARGETS loaderscope RUNTIME DESTINATION bin)
install(TARGETS loaderscope_annotations loaderscope_attach loaderscope_preload LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/loaderscope/python DESTINATION libexec/loaderscope
  PATTERN __pycache__ EXCLUDE)
install(FILES resources/loaderscope.1 DESTINATION share/man/man1)
install(FILES resources/completion.bash DESTINATION share/bash-completion/completions RENAME loaderscope)
install(FILES LICENSE README.md DESTINATION share/doc/loaderscope)
install(DIRECTORY docs DESTINATION share/doc/loaderscope)
if(LOADERSCOPE_GUI)
  install(TARGETS loaderscope-gui RUNTIME DESTINATION bin)
  install(FILES resources/loaderscope.desktop DESTINATION share/applications)
  install(FILES resources/loaderscope.svg DESTINATION share/icons/hicolor/scalable/apps)
  install(FILES resources/loaderscope.xml DESTINATION share/mime/packages)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Loaderscope developers")
set(CPACK_PACKAGE_DESCRIPTION "Open a dataset or record your own program, step through its batches, and see
where every byte lies and who owns it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS qt6-qpa-plugins)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, fonts-jetbrains-mono")
# Nothing is stripped: the examples' stacks are read from their line tables.
include(CPack)
