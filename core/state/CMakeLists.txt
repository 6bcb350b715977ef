loaderscope_add_library(state SOURCES catalog.cpp coverage.cpp journal.cpp state.cpp tensor_layout.cpp
  PUBLIC loaderscope::events)
