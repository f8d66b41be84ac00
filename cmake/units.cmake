# Most of a file's compile time goes into headers and templates that its neighbours use too, so the files of a folder
# are compiled as one unit. CMake's own unity builds cannot give each file a namespace, and hold absolute paths, which
# defeat a compiler cache.

# fusemat_add_sources(<target> [APART] <file>...)
# With APART each file has a namespace of its own, so that two may give one private name two meanings.
function(fusemat_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given APART "" "")
  if(NOT FUSEMAT_UNITY_BUILD)
    target_sources(${target} PRIVATE ${given_UNPARSED_ARGUMENTS})
    return()
  endif()

  set(units "")
  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    cmake_path(GET file PARENT_PATH folder)
    string(REPLACE / . unit "${target}/${folder}.cpp")
    list(APPEND units ${unit})
    list(APPEND files_of_${unit} ${file})
  endforeach()
  list(REMOVE_DUPLICATES units)

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_unit.cmake")
  foreach(unit IN LISTS units)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${unit}")
    list(TRANSFORM files_of_${unit} PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE paths)
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DFILES=${files_of_${unit}}" -DAPART=${given_APART} "-DOUTPUT=${output}" -P "${script}"
      DEPENDS ${paths} "${script}"
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  # GCC takes each file of a unit for a header, in which a type from an unnamed namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
