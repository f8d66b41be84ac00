# What the scripts of this folder share. They run in a temporary folder, from which the way to the sources is always the
# same, as a compiler cache needs.

root=$(realpath "$(dirname "$0")/../..")
consumer=$root/tests/packaging/consumer
work=$(mktemp -d "$root/build-packaging-XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
export FUSEMAT_CACHE_DIR=$work/cache

step() { echo "-- packaging: $*"; }
fail() { echo "$*" >&2; exit 1; }
configure() { cmake -S "$consumer" -B "$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER="$2" "${@:3}"; }

build_and_run() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)" --target consumer -- --quiet
  "$1/consumer"
}
