# Stand-ins for the CUDA driver, NVRTC and its libraries, described in README.md.

# Not the whole library: relinking with each change to it would empty the tests' kernel cache.
set(borrowed base/files.cpp base/process.cpp base/settings.cpp base/shared_library.cpp compile/disk_cache.cpp)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/src/")
add_library(stand_in_base STATIC)
fusemat_add_sources(stand_in_base ${borrowed})
set_target_properties(stand_in_base PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(stand_in_base PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(stand_in_base PUBLIC fusemat_internals fmt::fmt ${CMAKE_DL_LIBS})
# ThreadSanitizer cannot follow fibers cheaply, and one lock covers all of this.
target_compile_options(stand_in_base PUBLIC -fno-sanitize=thread)

function(add_stand_in name version)
  add_library(stand_in_${name} SHARED ${ARGN})
  set_target_properties(stand_in_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/stand_in")
  target_link_libraries(stand_in_${name} PRIVATE stand_in_base)
  target_link_options(stand_in_${name} PRIVATE LINKER:-z,nodelete)
  add_dependencies(fusemat_tests stand_in_${name})
endfunction()

add_stand_in(cuda 1 blocks.cpp)
fusemat_add_sources(stand_in_cuda devices.cpp kernels.cpp memory.cpp streams.cpp)
target_link_libraries(stand_in_cuda PRIVATE Boost::context)
set_source_files_properties(blocks.cpp cublas_lt.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_stand_in(nvrtc ${FUSEMAT_CUDA_MAJOR} nvrtc.cpp)
target_link_libraries(stand_in_nvrtc PRIVATE stand_in_cuda)
target_compile_definitions(stand_in_nvrtc PRIVATE STAND_IN_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# A new library file is a new compiler to the disk cache, as it must be when these change.
file(GLOB kernel_headers *.h)
set_target_properties(stand_in_nvrtc PROPERTIES LINK_DEPENDS "${kernel_headers}")

add_stand_in(cublasLt ${FUSEMAT_CUDA_MAJOR} cublas_lt.cpp)
target_link_libraries(stand_in_cublasLt PRIVATE stand_in_cuda)

find_path(cusolver_headers cusolverDn.h PATHS ${FUSEMAT_CUDA_HEADER_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(cusolver_headers)
  math(EXPR cusolver_major "${FUSEMAT_CUDA_MAJOR} - 1")
  add_stand_in(cublas ${FUSEMAT_CUDA_MAJOR} cublas.cpp)
  add_stand_in(cusolver ${cusolver_major} cusolver.cpp)
  target_link_libraries(stand_in_cublas PRIVATE stand_in_cuda)
  target_link_libraries(stand_in_cusolver PRIVATE stand_in_cuda)
else()
  message(STATUS "fusemat: without cusolverDn.h, the stand-in GPU has no solvers, and their tests fail on it")
endif()
