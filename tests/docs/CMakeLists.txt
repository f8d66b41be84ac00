file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
add_custom_command(OUTPUT pages.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" -DOUTPUT=pages.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS extract.cmake ${pages}
  VERBATIM)

add_executable(docs_tests main.cpp pages.cpp)
target_include_directories(docs_tests PRIVATE .)
target_link_libraries(docs_tests PRIVATE fusemat::fusemat fusemat_internals)
target_compile_options(docs_tests PRIVATE -O0 -Wno-unused)

foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  foreach(device IN LISTS fusemat_test_devices)
    fusemat_add_test(${device} docs.${name} docs_tests ${name})
  endforeach()
endforeach()
