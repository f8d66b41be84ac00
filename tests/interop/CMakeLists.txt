# The optional headers, each tested where the library that it needs is found.

option(FUSEMAT_SLOW_INTEROP_TESTS "Test Thrust even with no GPU, and MPI messages of over 2 GiB" OFF)
find_path(FUSEMAT_DLPACK_INCLUDE_DIR dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h, for the tests")
find_package(Eigen3 3.4 CONFIG QUIET)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_executable(interop_tests)
target_link_libraries(interop_tests PRIVATE test_main test_support)
set(case_files "")

function(skip name reason)
  add_test(NAME interop.${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: the ${name} tests ${reason}")
  set_tests_properties(interop.${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

function(add_cases name)
  set(case_files ${case_files} ${name}.cpp PARENT_SCOPE)
  foreach(device IN LISTS fusemat_test_devices)
    fusemat_add_test(${device} interop.${name} interop_tests "--source-file=*interop/${name}.cpp")
  endforeach()
endfunction()

if(TARGET Eigen3::Eigen)
  target_link_libraries(interop_tests PRIVATE Eigen3::Eigen)
  add_cases(eigen)
else()
  skip(Eigen "need Eigen 3.4")
endif()

if(FUSEMAT_DLPACK_INCLUDE_DIR)
  target_include_directories(interop_tests SYSTEM PRIVATE "${FUSEMAT_DLPACK_INCLUDE_DIR}")
  add_cases(dlpack)
else()
  skip(DLPack "need dlpack/dlpack.h; name its folder in FUSEMAT_DLPACK_INCLUDE_DIR")
endif()

function(add_python_test device module)
  fusemat_add_test(${device} interop.${module}
    "${FUSEMAT_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/dlpack_peer.py" $<TARGET_FILE:dlpack_bridge> ${module})
  set_tests_properties(${device}.interop.${module} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

find_program(FUSEMAT_PYTHON python3)
if(FUSEMAT_DLPACK_INCLUDE_DIR AND FUSEMAT_PYTHON AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_library(dlpack_bridge MODULE dlpack_bridge.cpp)
  target_include_directories(dlpack_bridge SYSTEM PRIVATE "${FUSEMAT_DLPACK_INCLUDE_DIR}")
  target_link_libraries(dlpack_bridge PRIVATE fusemat::fusemat)
  add_python_test(cpu numpy)
  if("gpu" IN_LIST fusemat_test_devices)
    add_python_test(gpu torch)
  endif()
else()
  skip(Python "need python3, dlpack.h and a build with no sanitizer")
endif()

# Runs a program as several processes of this machine, which may have fewer cores, no network and only root.
function(add_mpi_test device name ranks program)
  fusemat_add_test(${device} interop.${name}
    "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${device}.interop.${name} PROPERTY TIMEOUT 300)
  set_property(TEST ${device}.interop.${name} PROPERTY ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_plm_rsh_agent=false OMPI_MCA_oob_tcp_if_include=lo
    ASAN_OPTIONS=detect_leaks=0) # MPI never frees some of its own memory
endfunction()

if(MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE)
  target_link_libraries(interop_tests PRIVATE MPI::MPI_CXX)
  list(APPEND case_files mpi.cpp)
  set(mpi_cases interop_tests --source-file=*interop/mpi.cpp)
  if(FUSEMAT_SLOW_INTEROP_TESTS)
    add_mpi_test(cpu mpi_large 2 ${mpi_cases} --test-suite=large)
  endif()
  foreach(device IN LISTS fusemat_test_devices)
    add_mpi_test(${device} mpi 3 ${mpi_cases} --test-suite-exclude=large)
    if(TARGET heat)
      add_mpi_test(${device} heat_on_2 2 heat 37 12)
      add_mpi_test(${device} heat_on_3 3 heat 37 12)
    endif()
  endforeach()
else()
  skip(MPI "need an MPI library and its mpiexec")
endif()

fusemat_add_sources(interop_tests APART ${case_files})

if(FUSEMAT_SLOW_INTEROP_TESTS OR "gpu" IN_LIST fusemat_test_devices)
  add_subdirectory(thrust)
else()
  skip(Thrust "need a GPU, or FUSEMAT_SLOW_INTEROP_TESTS")
endif()
