add_library(example_main OBJECT main.cpp)
target_link_libraries(example_main PUBLIC fusemat::fusemat)
target_precompile_headers(example_main PRIVATE <fusemat/fusemat.hpp>)
# The time goes into kernels, which are optimised whatever the examples are.
target_compile_options(example_main PUBLIC -O0)

foreach(name classifier components conjugate_gradient demo describe kmeans mandelbrot nearest_mean options sampling wave)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE example_main)
  target_precompile_headers(${name} REUSE_FROM example_main)
endforeach()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(heat heat.cpp)
  target_link_libraries(heat PRIVATE fusemat::fusemat MPI::MPI_CXX)
  target_compile_options(heat PRIVATE -O0)
endif()
