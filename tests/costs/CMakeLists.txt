# The linker puts a device that runs nothing in the CPU's place, which it cannot do inside a shared library.
if(BUILD_SHARED_LIBS)
  return()
endif()
# These are optimised as the library is, or their copies of its inline functions would slow the planner down.
add_library(dry_device OBJECT)
fusemat_add_sources(dry_device dry_device.cpp meter.cpp)
target_link_libraries(dry_device PUBLIC fusemat::fusemat fusemat_internals)
target_link_options(dry_device INTERFACE LINKER:--wrap=_ZN7fusemat7devices3cpu13start_backendEv)

add_executable(fusemat_costs)
fusemat_add_sources(fusemat_costs bounds.cpp loops.cpp main.cpp)
target_link_libraries(fusemat_costs PRIVATE dry_device)
target_include_directories(fusemat_costs PRIVATE ..)

set(loops 60)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(loops 4)
endif()
foreach(target h100 cpu)
  fusemat_add_test(cpu costs_${target} fusemat_costs ${target} 1 ${loops})
endforeach()

if(TARGET bench_programs)
  add_executable(fusemat_traffic traffic.cpp)
  target_link_libraries(fusemat_traffic PRIVATE dry_device bench_programs)
  fusemat_add_test(cpu traffic fusemat_traffic h100 triad)
  set_tests_properties(cpu.traffic PROPERTIES PASS_REGULAR_EXPRESSION "triad +768 +1 +1 +1 ")
endif()
# Where a loop is cut depends on the order in which a compiler evaluates arguments.
if(TARGET bench_programs AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  fusemat_add_test(cpu pins_of_traffic bash -o pipefail -c
    "\"$0\" h100 --group main --group simulations --group more-simulations --group products |
    diff --unified=0 \"$1\" -" $<TARGET_FILE:fusemat_traffic> "${CMAKE_CURRENT_SOURCE_DIR}/../pins/traffic.txt")
endif()
