# Each folder links only folders before it.
foreach(folder wire base events capture device memory data formats survey loader state trace snapshot predict record analysis report export workbench)
  add_subdirectory(${folder})
endforeach()
