file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fusemat_pins)
fusemat_add_sources(fusemat_pins ${sources})
target_link_libraries(fusemat_pins PRIVATE random_programs test_support)
target_precompile_headers(fusemat_pins REUSE_FROM test_support)

# The seeded programs depend on the order in which a compiler evaluates arguments.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  fusemat_add_test(cpu pins bash -o pipefail -c "\"$0\" | diff --unified=0 \"$1\" -"
    $<TARGET_FILE:fusemat_pins> "${CMAKE_CURRENT_SOURCE_DIR}/plans.txt")
endif()
