find_package(doctest REQUIRED)

# These folders hold test cases, by subject. Each of the others is a program of its own, or supports them.
set(case_patterns arrays compile devices io ops plan prelude routines runtime)
list(TRANSFORM case_patterns APPEND /*.cpp)
set(FUSEMAT_TEST_ONLY "" CACHE STRING "If set, the only files of tests/ in fusemat_tests, as a list of patterns")
if(FUSEMAT_TEST_ONLY)
  set(case_patterns ${FUSEMAT_TEST_ONLY})
endif()
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${case_patterns})
file(GLOB support_files CONFIGURE_DEPENDS support/*.cpp)

add_executable(fusemat_tests main.cpp ${test_files} ${support_files})
target_include_directories(fusemat_tests PRIVATE .)
target_link_libraries(fusemat_tests PRIVATE
  fusemat::fusemat fusemat_internals doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(fusemat_tests PRIVATE
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  FUSEMAT_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
# The time goes into kernels, which are optimised whatever the tests are.
target_compile_options(fusemat_tests PRIVATE -O0)
target_precompile_headers(fusemat_tests PRIVATE <doctest/doctest.h> <fusemat/fusemat.hpp>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# One test for each file and device, so that `ctest -j` can spread them over the cores.
# Of two uses of one option doctest takes the last, but its short form --tse adds to the filters below.
set(FUSEMAT_TEST_ARGUMENTS "" CACHE STRING "More options for fusemat_tests, as a list")
set(filter_on_gpu --test-suite-exclude=host)
set(filter_on_stand_in --test-suite-exclude=host,large)
foreach(device IN LISTS fusemat_test_devices)
  foreach(file IN LISTS test_files)
    string(REGEX REPLACE "(.*)/(.*)[.]cpp" "\\1.\\2" name ${file})
    fusemat_add_test(${device} ${name} fusemat_tests
      "--source-file=*tests/${file}" ${filter_on_${device}} ${FUSEMAT_TEST_ARGUMENTS})
  endforeach()
endforeach()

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
endif()
add_subdirectory(compile_errors)
