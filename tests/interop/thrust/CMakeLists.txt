find_program(CMAKE_CUDA_COMPILER nvcc HINTS "${FUSEMAT_CUDA_INCLUDE_DIR}/../bin")
if(NOT CMAKE_CUDA_COMPILER)
  skip(Thrust "need nvcc")
  return()
endif()
enable_language(CUDA)
string(APPEND CMAKE_CUDA_FLAGS " -std=c++20") # CUDA_STANDARD 20 needs CMake 3.25.2
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG) # the host code needs no optimising

# The CUDA runtime does not work on the stand-in driver, so with no GPU this is only compiled.
add_executable(thrust_tests vectors.cu)
target_link_libraries(thrust_tests PRIVATE fusemat::fusemat test_main)
if("gpu" IN_LIST fusemat_test_devices)
  set_target_properties(thrust_tests PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(thrust_tests PRIVATE -arch=native)
  fusemat_add_test(gpu interop.thrust thrust_tests)
endif()

if(FUSEMAT_SLOW_INTEROP_TESTS)
  configure_file(vectors.cu vectors.cpp COPYONLY)
  add_executable(thrust_host_tests vectors.cpp)
  target_compile_definitions(thrust_host_tests PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_include_directories(thrust_host_tests SYSTEM PRIVATE
    "${FUSEMAT_CUDA_INCLUDE_DIR}" "${FUSEMAT_CUDA_INCLUDE_DIR}/cccl")
  target_link_libraries(thrust_host_tests PRIVATE fusemat::fusemat test_main)
  fusemat_add_test(cpu interop.thrust thrust_host_tests)
endif()
