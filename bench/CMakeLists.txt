option(FUSEMAT_BUILD_BASELINES "Build the benchmark's baselines: Eigen if it is found, and CUDA's if there is nvcc" OFF)

add_library(bench_harness STATIC)
file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)
fusemat_add_sources(bench_harness ${harness_sources})
target_include_directories(bench_harness PUBLIC .)
target_link_libraries(bench_harness PRIVATE fmt::fmt)

# The workloads in fusemat, which the tests use too.
add_library(bench_programs STATIC
  groups.cpp
  order.cpp
  products.cpp
  programs.cpp
  recurrences.cpp
  simulations.cpp
  solvers.cpp
  sparse_products.cpp
)
target_link_libraries(bench_programs PUBLIC bench_harness fusemat::fusemat)

add_executable(fusemat_bench main.cpp)
target_link_libraries(fusemat_bench PRIVATE bench_programs)

add_executable(stencil_bench stencils.cpp)
target_link_libraries(stencil_bench PRIVATE fusemat::fusemat)

add_executable(layout_bench layouts.cpp)
target_link_libraries(layout_bench PRIVATE fusemat::fusemat)

if(FUSEMAT_BUILD_BASELINES)
  add_subdirectory(baselines)
endif()
