# The devices that tests run on: the CPU, the stand-in for the CUDA driver, and a real GPU if there is one.

set(FUSEMAT_TEST_CACHE_DIR "${PROJECT_BINARY_DIR}/kernel-cache" CACHE PATH "Where the tests keep compiled kernels")
if(DEFINED ENV{FUSEMAT_TEST_CACHE_DIR})
  set(FUSEMAT_TEST_CACHE_DIR "$ENV{FUSEMAT_TEST_CACHE_DIR}")
endif()
set(fusemat_use_stand_in "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_BINARY_DIR}/stand_in"
  "STAND_IN_CACHE_DIR=set:${FUSEMAT_TEST_CACHE_DIR}/stand_in")

find_package(doctest 2.4.8 REQUIRED)
if(doctest_VERSION VERSION_LESS 2.4.9)
  # As an option, which comes before the folders of imported targets.
  target_compile_options(doctest::doctest INTERFACE "-I${PROJECT_SOURCE_DIR}/tests/old_doctest")
endif()

set(fusemat_test_devices cpu)
if(FUSEMAT_HAVE_CUDA)
  find_package(Boost 1.74 CONFIG QUIET COMPONENTS context)
  if(TARGET Boost::context)
    list(APPEND fusemat_test_devices stand_in)
  else()
    message(WARNING "fusemat: without Boost.Context, the tests will not run on the stand-in GPU")
  endif()
  execute_process(COMMAND nvidia-smi --list-gpus OUTPUT_VARIABLE gpus ERROR_QUIET)
  if(gpus MATCHES "^GPU ")
    list(APPEND fusemat_test_devices gpu)
  endif()
endif()
message(STATUS "fusemat: tests run on ${fusemat_test_devices}")

# Adds the test <device>.<name>, labelled <device>, which runs the command that follows on that device.
function(fusemat_add_test device name)
  set(environment "FUSEMAT_CACHE_DIR=set:${FUSEMAT_TEST_CACHE_DIR}")
  if(device STREQUAL "cpu")
    list(APPEND environment FUSEMAT_DEVICE=set:cpu)
  else()
    list(APPEND environment FUSEMAT_DEVICE=set:cuda)
  endif()
  if(device STREQUAL "stand_in")
    list(APPEND environment ${fusemat_use_stand_in})
  endif()
  add_test(NAME ${device}.${name} COMMAND ${ARGN})
  set_tests_properties(${device}.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION "${environment}" LABELS ${device} TIMEOUT 900)
endfunction()
