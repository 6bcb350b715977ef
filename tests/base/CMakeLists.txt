loaderscope_add_tests(engine_tests SOURCES file_test.cpp handle_test.cpp map_shortcuts_test.cpp units_test.cpp
  LINKS loaderscope::base)
