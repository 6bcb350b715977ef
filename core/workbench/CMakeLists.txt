file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
loaderscope_add_library(workbench SOURCES ${sources}
  PUBLIC loaderscope::analysis loaderscope::device loaderscope::formats loaderscope::loader loaderscope::record loaderscope::report
         loaderscope::snapshot loaderscope::survey)
# Only the window and tests need it.
set_target_properties(loaderscope_workbench PROPERTIES EXCLUDE_FROM_ALL ON)
