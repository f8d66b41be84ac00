file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC
  fusemat::fusemat fusemat_internals doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# The time goes into kernels, which are optimised whatever the tests are.
target_compile_options(test_support PUBLIC -O0)
target_precompile_headers(test_support PRIVATE <fusemat/fusemat.hpp>)
# For this file alone, so that a compiler cache can share the others between clones.
set_source_files_properties(data.cpp PROPERTIES
  COMPILE_DEFINITIONS FUSEMAT_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
