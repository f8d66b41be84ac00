cmake_minimum_required(VERSION 3.22)
project(fusemat
  VERSION 0.1.0
  DESCRIPTION "C++20 arrays whose formulas run as fused CUDA or CPU kernels"
  LANGUAGES CXX)

option(FUSEMAT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FUSEMAT_BUILD_EXAMPLES "Build the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(FUSEMAT_INSTALL "Add the install rules and the fusemat command" ${PROJECT_IS_TOP_LEVEL})
option(FUSEMAT_WITH_CUDA "Build the CUDA device if a toolkit is found" ON)
option(FUSEMAT_UNITY_BUILD "Compile the files of each folder as one unit, which is quicker" ON)
option(FUSEMAT_WARNINGS_AS_ERRORS "Treat warnings in fusemat's own code as errors" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# These hold for this folder and those below it, so a parent project never sees them.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 20)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;$<$<BOOL:${FUSEMAT_WARNINGS_AS_ERRORS}>:-Werror>>")
# clang blames the caller for what libstdc++ and Boost use inside.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations;-Wno-missing-braces>")

include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/prelude.cmake)
include(cmake/units.cmake)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 8.1 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cpp jit/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^src/tool/")
if(NOT FUSEMAT_HAVE_CUDA)
  list(FILTER library_sources EXCLUDE REGEX "/cuda[/.]")
endif()

# What code needs in order to include the library's private headers.
add_library(fusemat_internals INTERFACE)
target_include_directories(fusemat_internals INTERFACE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}")
target_compile_definitions(fusemat_internals INTERFACE FUSEMAT_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
if(FUSEMAT_HAVE_CUDA)
  target_include_directories(fusemat_internals SYSTEM INTERFACE ${FUSEMAT_CUDA_HEADER_DIRS})
  target_compile_definitions(fusemat_internals INTERFACE FUSEMAT_HAVE_CUDA=1
    FUSEMAT_CUDA_LIBRARY_DIR="${FUSEMAT_CUDA_LIBRARY_DIR}" FUSEMAT_CUBLAS_LIBRARY_DIR="${FUSEMAT_CUBLAS_LIBRARY_DIR}")
endif()

add_library(fusemat)
fusemat_add_sources(fusemat ${library_sources})
add_library(fusemat::fusemat ALIAS fusemat)
set_target_properties(fusemat PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(fusemat PUBLIC cxx_std_20)
target_compile_options(fusemat PRIVATE -fno-semantic-interposition) # position-independent code may still inline
target_include_directories(fusemat PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(fusemat
  PUBLIC Boost::headers fmt::fmt
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:fusemat_internals>)

fusemat_embed_prelude(fusemat)
# A precompiled header would defeat a compiler cache that is not set up for one.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER OR "$ENV{CCACHE_SLOPPINESS}" MATCHES pch_defines)
  target_precompile_headers(fusemat PRIVATE
    <algorithm> <complex> <filesystem> <functional> <map> <memory> <mutex> <unordered_map> <variant> <fmt/format.h>)
endif()

if(FUSEMAT_INSTALL)
  file(GLOB tool_sources CONFIGURE_DEPENDS src/tool/*.cpp)
  add_executable(fusemat_tool ${tool_sources})
  set_target_properties(fusemat_tool PROPERTIES OUTPUT_NAME fusemat)
  target_compile_definitions(fusemat_tool PRIVATE FUSEMAT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(fusemat_tool PRIVATE fusemat::fusemat fusemat_internals)
  include(cmake/install.cmake)
endif()

if(FUSEMAT_BUILD_EXAMPLES)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()

if(FUSEMAT_BUILD_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
  add_subdirectory(tests)
endif()
