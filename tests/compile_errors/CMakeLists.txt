add_test(NAME compile_errors COMMAND "${CMAKE_COMMAND}"
  "-DCOMPILER=${CMAKE_CXX_COMPILER}"
  "-DINCLUDES=$<TARGET_PROPERTY:fusemat,INCLUDE_DIRECTORIES>"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
set_tests_properties(compile_errors PROPERTIES COST 100) # it is long, so it starts first
