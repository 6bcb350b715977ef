loaderscope_add_library(state PUBLIC loaderscope::events)
