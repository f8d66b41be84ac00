add_subdirectory(support)
add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_options(test_main PRIVATE -O0)

# The other folders hold test cases, by subject, unless they are programs with build rules of their own.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
file(GLOB programs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
list(TRANSFORM programs REPLACE CMakeLists.txt "")
list(JOIN programs | programs)
list(FILTER test_files EXCLUDE REGEX "^(${programs}|fuzz/|packaging/|main.cpp)")
set(FUSEMAT_TEST_ONLY "" CACHE STRING "If set, the only files of tests/ in fusemat_tests, as a list of patterns")
if(FUSEMAT_TEST_ONLY)
  file(GLOB test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${FUSEMAT_TEST_ONLY})
endif()

add_executable(fusemat_tests)
fusemat_add_sources(fusemat_tests APART ${test_files})
target_link_libraries(fusemat_tests PRIVATE test_main test_support)
target_precompile_headers(fusemat_tests REUSE_FROM test_support)

# One test for each file and device, so that `ctest -j` can spread them over the cores.
# Of two uses of one option doctest takes the last, but its short form --tse adds to the filters below.
set(FUSEMAT_TEST_ARGUMENTS "" CACHE STRING "More options for fusemat_tests, as a list")
set(filter_on_gpu --test-suite-exclude=host)
set(filter_on_stand_in --test-suite-exclude=host,large)
foreach(device IN LISTS fusemat_test_devices)
  foreach(file IN LISTS test_files)
    cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
    string(REPLACE / . name ${name})
    fusemat_add_test(${device} ${name} fusemat_tests
      "--source-file=*tests/${file}" ${filter_on_${device}} ${FUSEMAT_TEST_ARGUMENTS})
  endforeach()
endforeach()

add_test(NAME layers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/layers")

add_subdirectory(differential)
add_subdirectory(docs)
if(NOT FUSEMAT_TEST_ONLY)
  add_subdirectory(interop)
  add_subdirectory(pins)
endif()
add_subdirectory(soak)
if(FUSEMAT_BUILD_EXAMPLES)
  add_subdirectory(programs)
endif()
if("stand_in" IN_LIST fusemat_test_devices)
  add_subdirectory(stand_in)
  if(TEST cpu.compile.architectures) # through the stand-in, which remembers what the real NVRTC said
    set_property(TEST cpu.compile.architectures APPEND PROPERTY ENVIRONMENT_MODIFICATION ${fusemat_use_stand_in})
  endif()
endif()
add_subdirectory(compile_errors)
