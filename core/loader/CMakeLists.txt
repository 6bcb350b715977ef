find_package(hwy REQUIRED)
loaderscope_add_library(loader
  SOURCES
    collate.cpp gpu_transforms.cpp loaded_batch.cpp loader.cpp loading_sample.cpp mapped_dataset.cpp memory_needs.cpp
    ownership.cpp random_order.cpp
    recompute.cpp run_recipe.cpp sampler.cpp settings.cpp shard_deal.cpp stage.cpp training_run.cpp worker_pool.cpp
    transforms/cast.cpp transforms/crop.cpp transforms/decode.cpp transforms/flip.cpp transforms/normalise.cpp
    transforms/resample.cpp transforms/resize.cpp transforms/transform.cpp
  PUBLIC loaderscope::data loaderscope::formats
  PRIVATE hwy::hwy)
# Its vector code is unusably slow without inlining, and Highway includes the file from itself.
set_source_files_properties(transforms/resample.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
