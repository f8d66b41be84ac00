#pragma once

// The pieces that programs are made of. Each takes a value, writes a few statements, and returns their result.

#include "simulation.hpp"
#include "writer.hpp"

namespace differential {

/// Of the left factor that a program of products starts from.
Dims product_shape(Dice& dice);
DType product_type(Dice& dice);

class Moves : public Writer {
 public:
  std::int64_t most_elements = 0;  ///< that a move may make a value grow to

  // moves.cpp
  Id any_move(Id x);
  Id elementwise(Id x);
  Id mix(Id x);
  Id convert(Id x);
  Id slice(Id x);
  Id refit(Id x);
  Id regroup(Id x);
  Id slide(Id x);
  Id write(Id x);
  Id pad(Id x);
  Id extend(Id x);
  Id gather(Id x);
  Id scatter(Id x);
  Id count_in_bins(Id x);
  Id through_empty(Id x);
  Id through_spans(Id x);

  // moves_folds.cpp
  Id fold(Id x);
  Id row_program(Id x);
  Id all_pairs(Id x);
  Id scan(Id x);
  Id order(Id x, int axis);
  Id matmul(Id x);

  // moves_queries.cpp
  Id any_query(Id x);

  // moves_products.cpp
  Id any_product(Id x);

  // moves_loops.cpp
  Id stencil(Id x);
  Id simulation(Id x) { return simulate(*this, x); }
  Id recurrence(Id x);
  Id loop(Id x);

  // moves_bodies.cpp
  Id loop_with_body(Id x);

  // moves_chains.cpp
  Id chain(Id x);

 private:
  Id permuted(Id x);
  Id resampled(Id x);
  Id rejoined(Id x);
  Id repadded(Id x);
  Id regathered(Id x);
  Id refolded(Id x);

  Id ask(Query query, Statement statement);
  Id top_k(Id x);
  Id top_k_along(Id x, int axis, std::int64_t most);
  Id quantiles(Id x);
  Id unique(Id x);
  Id isin(Id x);
  Id masked(Id x);
  Id between_edges(Id x);

  struct Sides {
    Dims batch;
    std::int64_t rows, depth, columns;
  };
  Sides sides_for(Id x, std::int64_t most_terms);
  Dims perhaps_shared(const Dims& batch);
  Id new_factor(DType own, const Dims& extents);
  Id factor(Id x, const Dims& extents);
  Id compose(Form form, const Dims& extents, std::vector<Id> operands);
  Id after_product(Id x);
  Id matrix_product(Id x);
  Id einsum(Id x);
  Id contraction(Id x);
  Id filter(Id x);
  Id layer(Id x);
  Id attention(Id x);

  Id looked_up(Id state);
  void write_body(Loop& form, int states);

  Fold any_fold();
  int likely_long_axis(Id x);
  Id perhaps_weighted(Statement counting);
  Id patch_for(Id x, const Part& box);
  Id wall(Id field);
  Id stencil_step(Id field, Id other, const Dims& margins, int form);
};

}  // namespace differential
