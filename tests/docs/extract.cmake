# Writes the `cpp` blocks of the Markdown files in PAGES to the C++ file OUTPUT, as a function for each page.
# A block sees the variables of the blocks before it. One that defines `main` is a program of its own.
cmake_minimum_required(VERSION 3.22)

set(includes "#include \"page.hpp\"\n")
set(programs "")
set(functions "")
set(count 0)

foreach(page IN LISTS PAGES)
  file(READ "${page}" rest)
  set(line 1)
  set(body "")
  set(closers "")
  while(TRUE)
    string(FIND "${rest}" "```cpp\n" start)
    if(start EQUAL -1)
      break()
    endif()
    math(EXPR start "${start} + 7")
    string(SUBSTRING "${rest}" 0 ${start} passed)
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(REGEX REPLACE "[^\n]" "" passed "${passed}")
    string(LENGTH "${passed}" lines_passed)
    math(EXPR line "${line} + ${lines_passed}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} block)

    string(REGEX MATCHALL "#include <[^>]*>" found "${block}")
    list(JOIN found "\n" found)
    string(APPEND includes "${found}\n")
    string(REGEX REPLACE "#include <[^>]*>" "" block "${block}")
    set(block "#line ${line} \"${page}\"\n${block}")

    if(block MATCHES "int main\\(\\)")
      math(EXPR count "${count} + 1")
      string(REPLACE "int main()" "void main()" block "${block}")
      string(APPEND programs "namespace program_${count} {\n${block}}\n")
      string(APPEND body "program_${count}::main();\n")
    else()
      string(APPEND body "{\n${block}")
      string(APPEND closers "}")
    endif()
  endwhile()
  cmake_path(GET page STEM name)
  string(APPEND functions "{\"${name}\", [] {\n${body}${closers}}},\n")
endforeach()

# The programs come first, so that they see none of the names that the other blocks are given.
file(WRITE "${OUTPUT}" "${includes}${programs}
namespace fm = fusemat;
using fm::all, fm::axes, fm::axis, fm::keep_dims, fm::new_axis, fm::none, fm::range;
const Pages pages{\n${functions}};\n")
