loaderscope_add_library(workbench PUBLIC loaderscope::output loaderscope::survey)
# Only the window and tests need it.
set_target_properties(loaderscope_workbench PROPERTIES EXCLUDE_FROM_ALL ON)
