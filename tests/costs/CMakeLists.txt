# The linker puts a device that runs nothing in the CPU's place, which it cannot do inside a shared library.
if(BUILD_SHARED_LIBS)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fusemat_costs)
fusemat_add_sources(fusemat_costs ${sources})
target_link_libraries(fusemat_costs PRIVATE test_support)
target_link_options(fusemat_costs PRIVATE LINKER:--wrap=_ZN7fusemat7devices3cpu13start_backendEv)
target_precompile_headers(fusemat_costs REUSE_FROM test_support)

foreach(target h100 cpu)
  fusemat_add_test(cpu costs_${target} fusemat_costs ${target} 1 30)
endforeach()
