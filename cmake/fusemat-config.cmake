include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)
find_dependency(fmt 9)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/fusemat-targets.cmake")
