# Sets LOADERSCOPE_NVCC_COMMAND where the CUDA device can be built, and says why where it cannot.
if(NOT LOADERSCOPE_CUDA)
  return()
endif()
find_package(CUDAToolkit QUIET GLOBAL)
if(NOT TARGET CUDA::cudart_static OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "CUDA device: not built, since there is no toolkit")
  return()
endif()

# One command, since CUDA as a language of the project would get every compile option meant for the host.
set(nvcc_command ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -arch=all-major -Wno-deprecated-gpu-targets --fmad=false
  -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler -fPIC -I ${PROJECT_SOURCE_DIR}
  -c ${PROJECT_SOURCE_DIR}/core/engine/device/picture_kernel.cu)

# A toolkit often refuses the system's compiler or C library as too new.
if(NOT LOADERSCOPE_TRIED_NVCC STREQUAL "${CUDAToolkit_VERSION};${nvcc_command}")
  execute_process(COMMAND ${nvcc_command} -o ${PROJECT_BINARY_DIR}/CMakeFiles/trial_kernel.o
    RESULT_VARIABLE status OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    string(SUBSTRING "${complaint}" 0 1000 complaint)
    message(WARNING "Going on without the CUDA device, since nvcc ${CUDAToolkit_VERSION} cannot compile its kernel. "
      "Recording programs that use a GPU does not need it. To choose another toolkit, set CUDAToolkit_ROOT.\n"
      "${complaint}")
    return()
  endif()
  set(LOADERSCOPE_TRIED_NVCC "${CUDAToolkit_VERSION};${nvcc_command}" CACHE INTERNAL "")
endif()
message(STATUS "CUDA device: built with toolkit ${CUDAToolkit_VERSION}")
set(LOADERSCOPE_NVCC_COMMAND ${nvcc_command})
