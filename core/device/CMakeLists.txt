loaderscope_add_library(device
  SOURCES gpu_monitor.cpp host_device.cpp open_device.cpp pages.cpp simulated_gpu.cpp stream.cpp
  PUBLIC loaderscope::base
  PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(loaderscope_device PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(LOADERSCOPE_CUDA)
  find_package(CUDAToolkit QUIET GLOBAL)
endif()
if(TARGET CUDA::cudart_static)
  message(STATUS "CUDA device: built with toolkit ${CUDAToolkit_VERSION}")
  target_sources(loaderscope_device PRIVATE cuda_device.cpp)
  # The static runtime loads the driver on first use, so the program starts without one.
  target_link_libraries(loaderscope_device PRIVATE CUDA::cudart_static)
else()
  message(STATUS "CUDA device: not built")
  target_sources(loaderscope_device PRIVATE cuda_absent.cpp)
endif()
