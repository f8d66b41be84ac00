# cmake -DFILES=<list> -DOUTPUT=<file> -P embed_prelude.cmake
# Writes one C++ initialiser, File{folder, text}, for each of FILES.
set(initialisers "")
foreach(path IN LISTS FILES)
  cmake_path(GET path PARENT_PATH parent)
  cmake_path(GET parent FILENAME folder)
  file(READ "${path}" text)
  string(APPEND initialisers "File{\"${folder}\", R\"prelude(${text})prelude\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${initialisers}")
