// Run on three ranks, and the large suite on two.

#include <cmath>
#include <fusemat/mpi.hpp>

#include "support/driver.hpp"
#include "support/expect.hpp"

using fm::axis, fm::Matrix, fm::Vector;
using fm::mpi::Communicator, fm::mpi::Ends, fm::mpi::Route;
namespace op = fm::mpi::op;

namespace {

struct Runtime {
  Runtime() {
    CHECK_REFUSED(ValueError, "call MPI_Init first", Communicator());
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  ~Runtime() { MPI_Finalize(); }
};

MPI_Comm started_world() {
  static const Runtime runtime;
  return MPI_COMM_WORLD;
}

struct World {
  explicit World(Route route = Route::automatic) : world(started_world(), route) {}

  const Communicator world;
  const fm::UseDevice use{world.local_device()};
  const int me = world.rank();
};

/// The stand-in's memory is the host's, so on it any MPI library can play one that knows CUDA.
Route each_route() {
  started_world();
  Route route = Route::staged;
  SUBCASE("staged") {}
  if (on_stand_in() || fm::mpi::is_cuda_aware()) {
    SUBCASE("direct") { route = Route::direct; }
  }
  return route;
}

/// Runs a case by each route, with pieces so small that they split elements.
struct EveryWay : World {
  EveryWay() : World(each_route()) { REQUIRE(world.size() == 3); }
  ~EveryWay() { fm::detail::mpi::piece_bytes = usual; }

  const std::int64_t usual = std::exchange(fm::detail::mpi::piece_bytes, 7);
};

/// Stored, and counting up from `first`.
Matrix<int> block(int rows, int cols, int first) {
  return tabulate<int>({rows, cols}, [first](auto k) { return first + k; });
}

}  // namespace

TEST_CASE_FIXTURE(World, "the ranks of a machine take its GPUs in turn") {
  CHECK(fm::current_device() == (on_gpu() ? fm::Device::cuda(me % fm::cuda_device_count()) : fm::Device::cpu()));
  CHECK(all_gather(world, block(1, 1, me)).device() == fm::current_device());
  const fm::UseDevice host{fm::Device::cpu()};
  CHECK(world.local_device() == fm::Device::cpu());
}

TEST_CASE_FIXTURE(EveryWay, "all_reduce") {
  check(all_reduce(world, block(2, 4, 0) + me), {{3, 6, 9, 12}, {15, 18, 21, 24}});
  CHECK(all_reduce(world, fm::Scalar<int>(me + 2), op::prod).item() == 24);  // fewer elements than ranks
  CHECK(all_reduce(world, block(0, 3, 0)).shape() == fm::Shape<2>{0, 3});
  check(all_reduce(world, Vector<std::uint8_t>{200, 1, 2}), {600, 3, 6});

  const auto mine = static_cast<float>(me);
  const Vector<float> values{mine, -mine, me == 1 ? NAN : mine};
  check(all_reduce(world, values, op::max), {2, -0.F, NAN});
  check(all_reduce(world, values.span(), op::min), {0, -2, NAN});
}

TEST_CASE_FIXTURE(EveryWay, "broadcast") {
  check(broadcast(world, block(2, 2, 10 * me), 2), {{20, 21}, {22, 23}});
  check(broadcast(world, me == 0 ? block(1, 3, 5) : Matrix<int>()), {{5, 6, 7}});
  CHECK(broadcast(world, fm::Scalar<bool>(me == 1), 1).item());
}

TEST_CASE_FIXTURE(EveryWay, "all_gather") {
  check(all_gather(world, block(2 - me, 2, 10 * me)), {{0, 1}, {2, 3}, {10, 11}});
  check(all_gather(world, fm::Scalar<std::complex<double>>(me)), {0., 1., 2.});
}

TEST_CASE_FIXTURE(EveryWay, "exchange_halo fills the halos between ranks, and leaves copies alone") {
  Matrix<int> slab = block(3 + me, 2, 100 * me);
  const Matrix<int> copy = slab;
  exchange_halo(world, slab);
  if (me == 0) check(slab, {{0, 1}, {2, 3}, {102, 103}});
  if (me == 1) check(slab, {{2, 3}, {102, 103}, {104, 105}, {202, 203}});
  if (me == 2) check(slab, {{104, 105}, {202, 203}, {204, 205}, {206, 207}, {208, 209}});
  check(copy, block(3 + me, 2, 100 * me));
}

TEST_CASE_FIXTURE(World, "a wide periodic halo on the last axis, among two ranks and on one alone") {
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, me / 2, me, &group);
  const Communicator ranks(group);
  MPI_Comm_free(&group);

  Matrix<int> slab = block(2, 7, 100 * me);
  exchange_halo(ranks, slab, 2, axis(-1), Ends::periodic);
  const int own = 100 * me;
  const int other = me == 2 ? own : 100 - own;
  check(slab, {{other + 3, other + 4, own + 2, own + 3, own + 4, other + 2, other + 3},
               {other + 10, other + 11, own + 9, own + 10, own + 11, other + 9, other + 10}});
}

TEST_CASE_FIXTURE(World, "calls that do not fit together throw on every rank") {
  Matrix<int> odd = block(3, me == 2 ? 5 : 4, 0);
  const char* shapes = "rank 0 has the shape {3, 4}, but rank 2 has {3, 5}";
  CHECK_REFUSED(ShapeError, shapes, all_reduce(world, odd));
  CHECK_REFUSED(ShapeError, shapes, broadcast(world, odd));
  CHECK_REFUSED(ShapeError, shapes, all_gather(world, odd));
  CHECK_REFUSED(ShapeError, shapes, exchange_halo(world, odd));

  Matrix<int> even = block(3, 4, 0);
  const auto rank_1_calls = [&](auto unusual) { me == 1 ? void(unusual()) : void(all_gather(world, even)); };
  CHECK_REFUSED(ValueError, "rank 0 has int32, but rank 1 has float32",
                rank_1_calls([&] { return all_gather(world, fm::cast<float>(even)); }));
  CHECK_REFUSED(ShapeError, "rank 1 has {4}", rank_1_calls([&] { return all_gather(world, even(0)); }));
  CHECK_REFUSED(ValueError, "rank 0 called all_gather, but rank 1 called all_reduce with max",
                rank_1_calls([&] { return all_reduce(world, even, op::max); }));
  CHECK_REFUSED(ValueError, "rank 1 called broadcast from rank 1", broadcast(world, even, me));
  CHECK_REFUSED(ValueError, "there are 3 ranks", broadcast(world, even, 3));
  CHECK_REFUSED(ValueError, "at least 1", exchange_halo(world, even, 0));
  CHECK_REFUSED(ShapeError, "axis 2", exchange_halo(world, even, 1, axis(2)));

  Matrix<int> thin = block(me == 1 ? 2 : 3, 4, 0);
  CHECK_REFUSED(ShapeError, "{2, 4} of rank 1 has no room", exchange_halo(world, thin));
  check(all_gather(world, fm::Scalar<int>(me)), {0, 1, 2});
}

TEST_CASE_FIXTURE(World, "a failure on one rank throws on every rank") {
  const Vector<int> picked = take(Vector<int>{1, 2}, Vector<int>{me == 1 ? 5 : 0});
  if (me == 1) {
    CHECK_REFUSED(IndexError, "take", all_gather(world, picked));
  } else {
    CHECK_REFUSED(Error, "all_gather: rank 1 failed: take", all_gather(world, picked));
  }
  check(all_gather(world, fm::Scalar<int>(me)), {0, 1, 2});
}

TEST_CASE_FIXTURE(World, "more than 2^31 elements" * doctest::test_suite("large")) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 5;
  Vector<std::uint8_t> part = fm::full<std::uint8_t>(me == 0 ? count : 2, me + 1);
  part(-1) = 9;
  const Vector<std::uint8_t> whole = all_gather(world, std::move(part));
  CHECK(whole.size() == count + 2);
  CHECK(whole(fm::range(-4, fm::none)).to_vector() == std::vector<std::uint8_t>{1, 9, 2, 9});
}
