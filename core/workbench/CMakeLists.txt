loaderscope_add_library(workbench PUBLIC loaderscope::output loaderscope::survey)
