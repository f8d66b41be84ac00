file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fusemat_differential ${sources})
target_link_libraries(fusemat_differential PRIVATE fusemat::fusemat fusemat_internals)
# The interpreter has millions of elements to get through in any kind of build, and must round each operation.
target_compile_options(fusemat_differential PRIVATE -O1 -ffp-contract=off)

set(count_on_cpu 50)
set(count_on_stand_in 15)
set(count_on_gpu 50)
foreach(device IN LISTS fusemat_test_devices)
  fusemat_add_test(${device} differential fusemat_differential --count ${count_on_${device}})
endforeach()
