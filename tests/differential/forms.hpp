#pragma once

// The public functions that an `Action::Composed` may call, with their options.

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "fusemat/detail/ops/convolve.hpp"

namespace differential {

/// `matmul` of matrices or batches, whose ranks and types may differ.
struct MatrixProduct {};

/// `einsum` of two operands. Each label is in two or all three of the terms.
struct Contraction {
  std::string a, b, result;
  bool by_axes = false;  ///< spelt as `tensordot`
};

/// `convolve` or `correlate`, with taps that lie within the signal.
struct Filter {
  bool correlates = false;
  fusemat::conv_mode mode = fusemat::conv_mode::full;
  std::optional<std::int64_t> axis{};
};

struct Layer {
  std::int64_t stride = 1, padding = 0, dilation = 1, groups = 1;
};

/// A fourth operand is a mask, with an entry for every key.
struct Attention {
  bool causal = false;
  std::optional<double> scale{};
  double slope = 0;  ///< a callable adds this times the query's number less the key's
};

/// Along the statement's axis.
struct LogSumExp {};

struct Program;

/// Of an `Action::Loop`, whose operands are its starts, its inputs, and what its body captures.
struct Loop {
  std::int64_t turns = 0;
  std::optional<int> axis{};
  bool backwards = false, stops = false;
  int inputs = 0;
  int given = 0;   ///< so many first statements of the body stand for the operands
  int result = 0;  ///< which state
  /// Its last statement names the next states, and then any condition.
  std::shared_ptr<const Program> body{};
};

using Form = std::variant<MatrixProduct, Contraction, Filter, Layer, Attention, LogSumExp, Loop>;

}  // namespace differential
