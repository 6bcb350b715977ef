loaderscope_add_tests(loader_tests
  SOURCES
    collate_test.cpp fixtures.cpp gpu_transforms_test.cpp loader_test.cpp sampler_test.cpp settings_test.cpp
    streaming_test.cpp training_run_test.cpp transforms_test.cpp
  LINKS loaderscope::loader loaderscope::state)
