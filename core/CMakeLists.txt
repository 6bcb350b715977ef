# Each folder links only folders before it.
foreach(folder wire capture base events device memory data formats survey loader state trace record analysis report workbench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
