# cmake -DFILES=<list> -DOUTPUT=<file> -P embed_prelude.cmake
# Writes one C++ initialiser, PreludeFile{folder, name, text}, for each of FILES.
set(initialisers "")
foreach(path IN LISTS FILES)
  cmake_path(GET path PARENT_PATH parent)
  cmake_path(GET parent FILENAME folder)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" text)
  string(APPEND initialisers "PreludeFile{\"${folder}\", \"${name}\", R\"prelude(${text})prelude\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${initialisers}")
