# `run` builds the stand-in, against the headers of the PyTorch that is to run on it. This target is for clang-tidy.
if(TARGET CUDA::toolkit)
  add_library(gpu_stand_in OBJECT EXCLUDE_FROM_ALL devices.cpp memory.cpp work.cpp)
  target_link_libraries(gpu_stand_in PRIVATE CUDA::toolkit)
  set_target_properties(gpu_stand_in PROPERTIES UNITY_BUILD OFF)
endif()
