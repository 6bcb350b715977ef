add_library(fake_nvml MODULE fake_nvml.c)
set_target_properties(fake_nvml PROPERTIES C_VISIBILITY_PRESET default)

loaderscope_add_tests(engine_tests
  SOURCES device_test.cpp each_device.cpp each_device.h gpu_monitor_test.cpp picture_kernel_test.cpp simulated_gpu_test.cpp
  LINKS loaderscope::device ${CMAKE_DL_LIBS}
  NEEDS fake_nvml)
target_compile_definitions(engine_tests PRIVATE FAKE_NVML_PATH="$<TARGET_FILE:fake_nvml>")

if(LOADERSCOPE_NVCC_COMMAND)
  loaderscope_add_tests(engine_tests SOURCES cuda_device_test.cpp cuda_stand_in.cpp ../loader/fixtures.cpp
    LINKS CUDA::cudart_static loaderscope::loader loaderscope::state)
  target_compile_definitions(engine_tests PRIVATE HAS_CUDA_STAND_IN)
  # Sends the product's calls through the stand-in, which passes them on to the real runtime while it is not in use.
  foreach(call DeviceSynchronize DriverGetVersion EventCreateWithFlags EventDestroy EventQuery EventRecord EventSynchronize Free FreeHost
               GetDeviceCount GetDeviceProperties GetDeviceProperties_v2 HostAlloc Malloc MemGetInfo MemcpyAsync
               SetDevice StreamCreateWithFlags StreamDestroy StreamWaitEvent)
    target_link_options(engine_tests PRIVATE LINKER:--wrap=cuda${call})
  endforeach()
  target_link_options(engine_tests PRIVATE LINKER:--wrap=findPictureKernel,--wrap=launchPictureKernel)
endif()
