loaderscope_add_library(snapshot
  SOURCES device_importer.cpp importer.cpp opening.cpp segment_ledger.cpp snapshot.cpp snapshot_pickle.cpp stacks.cpp
          summary.cpp value_store.cpp
  PUBLIC loaderscope::findings loaderscope::memory loaderscope::trace)
set_target_properties(loaderscope_snapshot PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
