# Finds the CUDA Toolkit's headers and sets FUSEMAT_HAVE_CUDA. The library links nothing of CUDA: it opens the driver,
# NVRTC and cuBLASLt at run time. FindCUDAToolkit is not used because it needs nvcc, which the library does not.

set(FUSEMAT_HAVE_CUDA OFF)
if(FUSEMAT_WITH_CUDA)
  find_path(FUSEMAT_CUDA_INCLUDE_DIR cuda.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
endif()

if(FUSEMAT_WITH_CUDA AND FUSEMAT_CUDA_INCLUDE_DIR)
  cmake_path(GET FUSEMAT_CUDA_INCLUDE_DIR PARENT_PATH toolkit_root)
  find_path(FUSEMAT_CUDA_LIBRARY_DIR libnvrtc.so
    PATHS "${toolkit_root}"
    PATH_SUFFIXES lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}"
    NO_DEFAULT_PATH REQUIRED)
  set(FUSEMAT_HAVE_CUDA ON)
  message(STATUS "fusemat: CUDA headers in ${FUSEMAT_CUDA_INCLUDE_DIR}")
else()
  message(STATUS "fusemat: building for the CPU only; set CUDAToolkit_ROOT to name a CUDA Toolkit")
endif()
