loaderscope_add_tests(engine_tests
  SOURCES batch_copying_test.cpp batch_fixture.cpp batch_properties_test.cpp batch_sharing_test.cpp
          batch_storage_test.cpp blob_test.cpp tensor_test.cpp
  LINKS loaderscope::data)
