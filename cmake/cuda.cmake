# Finds a CUDA Toolkit and sets FUSEMAT_HAVE_CUDA. The library links nothing of CUDA: it opens the driver, NVRTC and
# cuBLASLt at run time. FindCUDAToolkit is not used because it needs nvcc, which the library does not.

# If `root` holds a whole toolkit that is new enough, sets FUSEMAT_HAVE_CUDA and the toolkit's version and folders.
function(fusemat_try_toolkit root)
  # pip's wheels for CUDA 12 have a folder each, and those for CUDA 13 share one.
  file(GLOB shared_wheel_folders "${root}/cu[0-9][0-9]")
  set(parts "${root}" "${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux" ${shared_wheel_folders}
    "${root}/cuda_runtime" "${root}/cuda_nvrtc" "${root}/cublas" "${root}/cuda_nvcc" "${root}/cuda_cccl")
  macro(find_folder_of file variable)
    set(${variable} ${variable}-NOTFOUND)
    find_path(${variable} "${file}" PATHS ${parts} NO_DEFAULT_PATH NO_CACHE
      PATH_SUFFIXES include lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
    if(NOT ${variable})
      list(APPEND missing "${file}")
    endif()
  endmacro()

  set(missing "")
  find_folder_of(cuda.h driver_headers)
  if(missing)
    return()
  endif()
  file(STRINGS "${driver_headers}/cuda.h" version_line REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${version_line} 0")
  math(EXPR major "${version} / 1000")
  math(EXPR minor "${version} % 1000 / 10")
  if(major LESS 12)
    message(NOTICE "fusemat: passing over CUDA ${major}.${minor} in ${root}: fusemat needs 12.0 or later")
    return()
  endif()

  find_folder_of(nvrtc.h nvrtc_headers)
  find_folder_of(cublasLt.h cublas_headers)
  find_folder_of(crt/host_defines.h compiler_headers) # which cublasLt.h includes
  find_folder_of(libnvrtc.so.${major} nvrtc_library)
  find_folder_of(libcublasLt.so.${major} cublas_library)
  if(missing)
    list(JOIN missing ", " missing)
    message(NOTICE "fusemat: passing over CUDA ${major}.${minor} in ${root}: it has no ${missing}")
    return()
  endif()

  set(headers "${driver_headers}" "${nvrtc_headers}" "${cublas_headers}" "${compiler_headers}")
  find_folder_of(nv/target cccl_headers) # which cublasLt.h includes in some versions
  if(cccl_headers)
    list(APPEND headers "${cccl_headers}")
  endif()
  set(FUSEMAT_HAVE_CUDA ON PARENT_SCOPE)
  set(FUSEMAT_CUDA_MAJOR ${major} PARENT_SCOPE)
  set(FUSEMAT_CUDA_HEADER_DIRS "${headers}" PARENT_SCOPE)
  set(FUSEMAT_CUDA_INCLUDE_DIR "${driver_headers}" PARENT_SCOPE)
  set(FUSEMAT_CUDA_LIBRARY_DIR "${nvrtc_library}" PARENT_SCOPE)
  set(FUSEMAT_CUBLAS_LIBRARY_DIR "${cublas_library}" PARENT_SCOPE)
  set(FUSEMAT_CUDA_ROOT "${root}" CACHE INTERNAL "The toolkit, which a build keeps when the environment changes")
  message(STATUS "fusemat: CUDA ${major}.${minor} in ${root}")
endfunction()

set(FUSEMAT_HAVE_CUDA OFF)
if(FUSEMAT_WITH_CUDA)
  file(GLOB numbered_toolkits /usr/local/cuda-*)
  list(SORT numbered_toolkits COMPARE NATURAL ORDER DESCENDING)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST environment_prefixes)
  set(toolkit_roots ${CUDAToolkit_ROOT} ${FUSEMAT_CUDA_ROOT} ${CMAKE_PREFIX_PATH} ${environment_prefixes}
    $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} $ENV{CONDA_PREFIX}
    /usr/local /usr /usr/local/cuda /opt/cuda ${numbered_toolkits})
  list(REMOVE_DUPLICATES toolkit_roots)
  foreach(toolkit_root IN LISTS toolkit_roots)
    if(NOT FUSEMAT_HAVE_CUDA)
      fusemat_try_toolkit("${toolkit_root}")
    endif()
  endforeach()
endif()
if(NOT FUSEMAT_HAVE_CUDA)
  message(STATUS "fusemat: building for the CPU only; set CUDAToolkit_ROOT to name a CUDA Toolkit, 12.0 or later")
endif()
