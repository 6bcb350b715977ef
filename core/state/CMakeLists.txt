loaderscope_add_library(state SOURCES catalog.cpp state.cpp PUBLIC loaderscope::events)
