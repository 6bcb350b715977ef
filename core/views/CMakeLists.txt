loaderscope_add_library(views PUBLIC loaderscope::findings)
