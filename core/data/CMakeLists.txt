loaderscope_add_library(data
  SOURCES batch.cpp batch_access.cpp batch_contents.cpp batch_copying.cpp batch_sharing.cpp batch_storage.cpp
          blob.cpp checks.cpp tensor.cpp
  PUBLIC loaderscope::memory)
set_target_properties(loaderscope_data PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
