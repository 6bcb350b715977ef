# Sets LOADERSCOPE_ARROW to a target for Apache Arrow and Parquet: the system's, or else what scripts/fetch-arrow has
# stored. It is left unset where there is neither.
find_package(Parquet QUIET)
if(TARGET Parquet::parquet_shared AND Parquet_VERSION VERSION_GREATER_EQUAL 21)
  set(LOADERSCOPE_ARROW Parquet::parquet_shared)
  return()
endif()

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-arrow --folder
  OUTPUT_VARIABLE arrow_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB arrow_libraries ${arrow_folder}/libparquet.so.* ${arrow_folder}/libarrow.so.*)
if(NOT arrow_libraries)
  message(STATUS "Apache Arrow is not found, so Parquet and Arrow files will not open; scripts/fetch-arrow gets it")
  return()
endif()
add_library(loaderscope_arrow INTERFACE IMPORTED)
target_include_directories(loaderscope_arrow INTERFACE ${arrow_folder}/include)
target_link_libraries(loaderscope_arrow INTERFACE ${arrow_libraries})
set(LOADERSCOPE_ARROW loaderscope_arrow)
# An installation must not depend on the builder's cache.
install(FILES ${arrow_libraries} DESTINATION lib/loaderscope)
install(DIRECTORY ${arrow_folder}/licenses/ DESTINATION share/doc/loaderscope/licences/arrow)
