# Makes the text of jit/prelude/ available to jit/prelude.cpp, which must be one of the target's sources.
function(fusemat_embed_prelude target)
  cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../jit/prelude")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_prelude.cmake")
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
  file(GLOB files CONFIGURE_DEPENDS "${root}/*/*.h")
  add_custom_command(
    OUTPUT "${generated}/prelude_files.inc"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DOUTPUT=${generated}/prelude_files.inc" -P "${script}"
    DEPENDS ${files} "${script}"
    COMMENT "Embedding the kernel prelude"
    VERBATIM)
  target_sources(${target} PRIVATE "${generated}/prelude_files.inc")
  target_include_directories(${target} PRIVATE "${generated}")
endfunction()
