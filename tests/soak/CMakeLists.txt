add_executable(fusemat_soak soak.cpp)
target_link_libraries(fusemat_soak PRIVATE fusemat::fusemat)
