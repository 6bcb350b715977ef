# The readers that run in processes of their own. One whose library is not found is left out.
add_custom_target(loaderscope_readers)
loaderscope_add_library(reader_main SOURCES reader_main.cpp PUBLIC loaderscope::rows)

function(loaderscope_add_reader name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE loaderscope::reader_main ${ARG_LINKS})
  target_precompile_headers(${name} REUSE_FROM loaderscope_core_pch)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/loaderscope INSTALL_RPATH $ORIGIN/../../lib/loaderscope)
  install(TARGETS ${name} RUNTIME DESTINATION libexec/loaderscope)
  add_dependencies(loaderscope_readers ${name})
endfunction()

pkg_check_modules(LOADERSCOPE_LMDB IMPORTED_TARGET lmdb)
if(LOADERSCOPE_LMDB_FOUND)
  loaderscope_add_reader(lmdb-reader SOURCES lmdb_reader.cpp LINKS PkgConfig::LOADERSCOPE_LMDB)
endif()

pkg_search_module(LOADERSCOPE_HDF5 IMPORTED_TARGET hdf5-serial hdf5)
if(LOADERSCOPE_HDF5_FOUND)
  pkg_check_modules(LOADERSCOPE_LZF REQUIRED IMPORTED_TARGET liblzf)
  loaderscope_add_reader(hdf5-reader
    SOURCES hdf5_lzf.cpp hdf5_reader.cpp hdf5_values.cpp LINKS PkgConfig::LOADERSCOPE_HDF5 PkgConfig::LOADERSCOPE_LZF)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Arrow.cmake)
if(LOADERSCOPE_ARROW)
  loaderscope_add_reader(arrow-reader
    SOURCES arrow_file.cpp arrow_reader.cpp arrow_rows.cpp parquet_file.cpp LINKS ${LOADERSCOPE_ARROW})
endif()
