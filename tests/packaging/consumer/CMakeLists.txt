# An outside project, which gets fusemat from a git URL, from a folder, or from an installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
enable_testing()

if(FROM_URL)
  include(FetchContent)
  FetchContent_Declare(fusemat GIT_REPOSITORY "${FROM_URL}" GIT_TAG "${FROM_COMMIT}")
  FetchContent_MakeAvailable(fusemat)
elseif(FROM_FOLDER)
  add_subdirectory("${FROM_FOLDER}" fusemat)
else()
  find_package(fusemat 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE fusemat::fusemat)
