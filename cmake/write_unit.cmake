# cmake -DFILES=<list> -DAPART=<bool> -DOUTPUT=<file> -P write_unit.cmake
# Writes a source file that includes each of FILES. With APART, each lies in a namespace of its own.
set(headers "")
set(sources "")
foreach(file IN LISTS FILES)
  if(APART)
    # Its headers come first, under the same conditions, so that they stay outside the namespace.
    file(STRINGS "${file}" directives REGEX "^#(include|if|elif|else|endif)")
    list(JOIN directives "\n" directives)
    string(APPEND headers "${directives}\n")
    string(MAKE_C_IDENTIFIER "${file}" name)
    string(APPEND sources "namespace ${name} {\n#include \"${file}\"\n}\n")
  else()
    string(APPEND sources "#include \"${file}\"\n")
  endif()
endforeach()
file(WRITE "${OUTPUT}" "${headers}${sources}")
