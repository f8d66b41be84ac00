add_executable(fusemat_pins main.cpp describe.cpp programs.cpp ../support/workload_plans.cpp)
target_include_directories(fusemat_pins PRIVATE ..)
target_link_libraries(fusemat_pins PRIVATE random_programs)
target_compile_options(fusemat_pins PRIVATE -O0)

# The seeded programs depend on the order in which a compiler evaluates arguments.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  fusemat_add_test(cpu pins bash -o pipefail -c "\"$0\" | diff --unified=0 \"$1\" -"
    $<TARGET_FILE:fusemat_pins> "${CMAKE_CURRENT_SOURCE_DIR}/plans.txt")
endif()
