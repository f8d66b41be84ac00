#pragma once

#include <memory>
#include <string>

#include "devices/backend.hpp"
#include "devices/cuda/queue.hpp"
#include "devices/pool.hpp"

namespace fusemat::devices::cuda {

/// Matrix products on one GPU, by cuBLASLt, which is loaded on first use.
class MatrixProducts {
 public:
  MatrixProducts(Queue& queue, Pool& pool, int architecture);
  ~MatrixProducts();

  void run(const MatmulCall& call);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Its path and version.
std::string describe_cublas();

}  // namespace fusemat::devices::cuda
