# What .ci/run keeps from one clone to the next. Without this folder, a run is cold.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fusemat-ci

export FUSEMAT_DOWNLOAD_DIR=$cache/downloads
export CLANG_TIDY=.ci/tidy-once FUSEMAT_LINT_CACHE_DIR=$cache/lint

# A kernel's key holds its text, its compiler and the flags, but not the code that chooses among the flags.
FUSEMAT_TEST_CACHE_DIR=$cache/kernels/$(cksum <src/compile/host_compiler.cpp | cut -d' ' -f1)
export FUSEMAT_TEST_CACHE_DIR

export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_DIR=$cache/ccache
# Keys leave out where the clone lies.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# They hold the contents of every file that the compiler read, so a miss need not run the preprocessor twice.
export CCACHE_DEPEND=1
# The first two let it work with precompiled headers, and the others with files that were written a moment ago.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime
