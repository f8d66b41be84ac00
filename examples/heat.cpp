// Heat spreading through a plate with cold edges, of which each MPI rank holds a slab of rows. Rank 0 then steps the
// whole plate alone, to show that the two agree in every bit.
// usage: mpirun -n RANKS heat [SIDE [STEPS]]

#include <cstring>
#include <fusemat/fusemat.hpp>
#include <fusemat/mpi.hpp>
#include <string>

namespace fm = fusemat;
using fm::new_axis, fm::none, fm::range;
using Matrix = fm::Matrix<float>;

namespace {

/// The rows from `first` up to `last` of a plate with a warm spot, inside a border of zeros.
Matrix starting_rows(int side, int first, int last) {
  const fm::Vector<float> x = fm::linspace(0.F, 1.F, side);
  return pad(exp(-30 * (square(x - 0.3) + square(x(range(first, last), new_axis) - 0.4))), 1);
}

void step(Matrix& u) {
  const auto inner = range(1, -1);
  u(inner, inner) += 0.2F * (u(range(none, -2), inner) + u(range(2, none), inner) + u(inner, range(none, -2)) +
                             u(inner, range(2, none)) - 4 * u(inner, inner));
}

bool same_bits(const Matrix& a, const Matrix& b) {
  return a.shape() == b.shape() && std::memcmp(to_host(a).data(), to_host(b).data(), a.size() * sizeof(float)) == 0;
}

void simulate(int side, int steps) {
  const fm::mpi::Communicator world;
  const fm::UseDevice use{world.local_device()};

  const auto first_row = [&](int rank) { return side * rank / world.size(); };
  Matrix slab = starting_rows(side, first_row(world.rank()), first_row(world.rank() + 1));
  for (int k = 0; k < steps; ++k) {
    exchange_halo(world, slab);  // the border between two slabs is the halo
    step(slab);
  }
  const Matrix plate = all_gather(world, slab(range(1, -1)));
  const float hottest = all_reduce(world, max(slab(range(1, -1))), fm::mpi::op::max).item();
  if (world.rank() != 0) return;

  Matrix alone = starting_rows(side, 0, side);
  for (int k = 0; k < steps; ++k) step(alone);
  fmt::print("after {} steps on {} ranks the hottest point is {:.4f}\n", steps, world.size(), hottest);
  if (!same_bits(plate, alone(range(1, -1)))) throw fm::Error("one process gives another plate");
  fmt::print("one process gives the same plate, bit for bit\n");
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);  // CPU kernels run on several threads
  try {
    simulate(argc > 1 ? std::stoi(argv[1]) : 512, argc > 2 ? std::stoi(argv[2]) : 500);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
