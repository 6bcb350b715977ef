# The package goes where core/capture/preload/environment.c tells a recorded Python to look, with sitecustomize.py
# beside it. The build adds hook/events.py.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(source IN LISTS sources)
  string(REPLACE startup/ "" place ${source})
  set(copy ${PROJECT_BINARY_DIR}/libexec/loaderscope/python/${place})
  add_custom_command(OUTPUT ${copy} DEPENDS ${source} COMMENT "Copying ${source}"
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${copy})
  list(APPEND copies ${copy})
endforeach()

# The copy of a module that has been deleted could still be imported, and would be installed.
file(GLOB_RECURSE stale ${PROJECT_BINARY_DIR}/libexec/loaderscope/python/*.py)
list(REMOVE_ITEM stale ${copies})
list(FILTER stale EXCLUDE REGEX "/hook/events\\.py$")
if(stale)
  file(REMOVE ${stale})
endif()

add_custom_target(loaderscope_python DEPENDS ${copies})
