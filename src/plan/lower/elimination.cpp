// Rows change places by selects, so that every element has a register of its own.

#include "plan/lower/elimination.hpp"

#include "fusemat/detail/promote.hpp"
#include "routines/dense/dense.hpp"

namespace fusemat::plan {
namespace {

std::vector<Id> by_columns(const Grid& grid, std::size_t first_column = 0) {
  std::vector<Id> elements;
  for (std::size_t column = first_column; column < grid[0].size(); ++column) {
    for (const std::vector<Id>& row : grid) elements.push_back(row[column]);
  }
  return elements;
}

class Elimination {
 public:
  /// Any right-hand sides become more columns.
  Elimination(Builder& builder, std::vector<Grid> operands)
      : builder_(builder),
        a_(std::move(operands[0])),
        rows_(static_cast<int>(a_.size())),
        columns_(static_cast<int>(a_[0].size())),
        type_(builder.kernel[a_[0][0]].type) {
    for (int row = 0; row < rows_ && operands.size() > 1; ++row)
      a_[row].insert(a_[row].end(), operands[1][row].begin(), operands[1][row].end());
  }

  std::vector<std::vector<Id>> solve() {
    eliminate(/*keeps_factors=*/false);
    substitute(/*is_lower=*/false, /*has_unit_diagonal=*/false);
    return {by_columns(a_, columns_), {status()}};
  }

  std::vector<std::vector<Id>> solve_triangular(bool is_lower, bool has_unit_diagonal) {
    substitute(is_lower, has_unit_diagonal);
    return {by_columns(a_, columns_)};
  }

  std::vector<std::vector<Id>> lu() {
    for (int row = 0; row < rows_; ++row) order_.push_back(number(row, DType::Int32));
    eliminate(/*keeps_factors=*/true);
    return {by_columns(a_), swaps_, {status()}, order_};
  }

  std::vector<std::vector<Id>> cholesky() {
    const DType real = detail::real_type(type_);
    for (int k = 0; k < rows_; ++k) {
      const Id square = is_complex(type_) ? builder_.apply(Op::Real, real, {a_[k][k]}) : a_[k][k];
      fail_if(builder_.apply(Op::LogicalNot, DType::Bool, {test(Op::Greater, square, number(0, real))}));
      a_[k][k] = builder_.apply(Op::Cast, type_, {builder_.apply(Op::Sqrt, real, {square})});
      for (int row = k + 1; row < rows_; ++row) {
        a_[row][k] = apply(Op::Divide, {a_[row][k], a_[k][k]});
        a_[k][row] = number(0, type_);
        for (int column = k + 1; column <= row; ++column) {
          const Id mirrored = is_complex(type_) ? apply(Op::Conj, {a_[column][k]}) : a_[column][k];
          take_away(a_[row][column], a_[row][k], mirrored);
        }
      }
    }
    return {by_columns(a_), {status()}};
  }

 private:
  Id number(int value, DType type) { return builder_.apply(Op::Cast, type, {builder_.affine({{value}, {}})}); }
  Id apply(Op op, std::vector<Id> operands) {
    const DType type = builder_.kernel[operands.back()].type;
    return builder_.apply(op, type, std::move(operands));
  }
  Id test(Op op, Id a, Id b) { return builder_.apply(op, DType::Bool, {a, b}); }
  void fail_if(Id condition) { failed_ = failed_ == no_id ? condition : test(Op::LogicalOr, failed_, condition); }
  Id status() { return builder_.apply(Op::Cast, DType::Int32, {failed_}); }

  void take_away(Id& from, Id a, Id b) {
    from = is_complex(type_) ? apply(Op::Subtract, {from, apply(Op::Multiply, {a, b})})
                             : apply(Op::Fma, {apply(Op::Negate, {a}), b, from});
  }

  /// As LAPACK compares pivots.
  Id size_of_pivot(Id element) {
    if (!is_complex(type_)) return apply(Op::Abs, {element});
    const auto size = [&](Op part) {
      return apply(Op::Abs, {builder_.apply(part, detail::real_type(type_), {element})});
    };
    return apply(Op::Add, {size(Op::Real), size(Op::Imag)});
  }

  void exchange_if(Id condition, Id& a, Id& b) {
    const Id first = apply(Op::Where, {condition, b, a});
    b = apply(Op::Where, {condition, a, b});
    a = first;
  }

  void raise_pivot(int k, int first_column) {
    Id place = number(k + 1, DType::Int32);
    Id largest = size_of_pivot(a_[k][k]);
    for (int row = k + 1; row < rows_; ++row) {
      const Id size = size_of_pivot(a_[row][k]);
      const Id is_larger = test(Op::Greater, size, largest);
      largest = apply(Op::Where, {is_larger, size, largest});
      place = apply(Op::Where, {is_larger, number(row + 1, DType::Int32), place});
    }
    swaps_.push_back(place);
    for (int row = k + 1; row < rows_; ++row) {
      const Id is_pivot = test(Op::Equal, place, number(row + 1, DType::Int32));
      for (std::size_t column = first_column; column < a_[k].size(); ++column)
        exchange_if(is_pivot, a_[k][column], a_[row][column]);
      if (!order_.empty()) exchange_if(is_pivot, order_[k], order_[row]);
    }
  }

  void eliminate(bool keeps_factors) {
    for (int k = 0; k < std::min(rows_, columns_); ++k) {
      raise_pivot(k, keeps_factors ? 0 : k);
      const Id is_zero = test(Op::Equal, a_[k][k], number(0, type_));
      fail_if(is_zero);
      const Id pivot = apply(Op::Where, {is_zero, number(1, type_), a_[k][k]});
      for (int row = k + 1; row < rows_; ++row) {
        a_[row][k] = apply(Op::Divide, {a_[row][k], pivot});
        for (std::size_t column = k + 1; column < a_[k].size(); ++column)
          take_away(a_[row][column], a_[row][k], a_[k][column]);
      }
    }
  }

  void substitute(bool is_lower, bool has_unit_diagonal) {
    const auto row_in = [&](int turn) { return is_lower ? turn : rows_ - 1 - turn; };
    for (std::size_t column = columns_; column < a_[0].size(); ++column) {
      for (int turn = 0; turn < rows_; ++turn) {
        std::vector<Id>& row = a_[row_in(turn)];
        for (int known = 0; known < turn; ++known)
          take_away(row[column], row[row_in(known)], a_[row_in(known)][column]);
        if (!has_unit_diagonal) row[column] = apply(Op::Divide, {row[column], row[row_in(turn)]});
      }
    }
  }

  Builder& builder_;
  Grid a_;
  int rows_, columns_;
  DType type_;
  Id failed_ = no_id;
  std::vector<Id> swaps_, order_;
};

}  // namespace

std::vector<std::vector<Id>> solve_in_registers(Builder& builder, const detail::RoutineUse& use,
                                                std::vector<Grid> operands) {
  Elimination elimination(builder, std::move(operands));
  if (use.routine == &routines::solve) return elimination.solve();
  if (use.routine == &routines::lu) return elimination.lu();
  if (use.routine == &routines::cholesky) return elimination.cholesky();
  return elimination.solve_triangular(use.options[0] != 0, use.options[1] != 0);
}

}  // namespace fusemat::plan
