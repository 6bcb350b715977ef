loaderscope_add_library(device
  SOURCES gpu_monitor.cpp gpu_watcher.cpp host_device.cpp open_device.cpp pages.cpp picture_kernel.cpp simulated_gpu.cpp stream.cpp
  PUBLIC loaderscope::base
  PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(loaderscope_device PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Every build must round as the GPU does, and a simulated GPU is unusably slow without inlining.
set_source_files_properties(picture_kernel.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=off" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

if(LOADERSCOPE_NVCC_COMMAND)
  add_custom_command(OUTPUT picture_kernel_gpu.o
    COMMAND ${LOADERSCOPE_NVCC_COMMAND} -o picture_kernel_gpu.o
    DEPENDS picture_kernel.cu picture_kernel.h
    COMMENT "Building the CUDA kernel"
    VERBATIM)
  target_sources(loaderscope_device PRIVATE cuda_device.cpp ${CMAKE_CURRENT_BINARY_DIR}/picture_kernel_gpu.o)
  # The static runtime loads the driver on first use, so the program starts without one.
  target_link_libraries(loaderscope_device PRIVATE CUDA::cudart_static)
else()
  target_sources(loaderscope_device PRIVATE cuda_absent.cpp)
endif()
