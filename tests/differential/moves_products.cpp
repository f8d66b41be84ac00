// Products with a formula before and after them, often large enough to be cut into tiles.

#include "moves.hpp"

namespace differential {
namespace {

/// The interpreter stores each term of a contraction that is spelt out, and only walks those of the others.
constexpr std::int64_t most_stored_terms = 1'000'000;
constexpr std::int64_t most_walked_terms = 3'000'000;

std::int64_t any_side(Dice& dice) {
  return dice.one_of<std::int64_t>({5, 33, 64, 64, 65, 72, 100, 128, 129, 200, 256, 300, dice.between(2, 300)});
}

std::int64_t any_depth(Dice& dice) {
  return dice.one_of<std::int64_t>({3, 8, 16, 16, 17, 32, 40, 64, 64, 100, dice.between(2, 100)});
}

Dims joined(Dims first, const Dims& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

}  // namespace

Dims product_shape(Dice& dice) {
  const Dims batch = dice.one_of<Dims>({{}, {}, {}, {}, {2}, {3}, {2, 2}});
  const std::int64_t rows = any_side(dice);
  return joined(batch, {rows, any_depth(dice)});
}

DType product_type(Dice& dice) {
  return dice.one_of({DType::Float32, DType::Float32, DType::Float32, DType::Float32, DType::BFloat16, DType::BFloat16,
                      DType::Float16, DType::Float64, DType::Int32, dice.one_of({DType::Int16, DType::Complex64})});
}

Id Moves::any_product(Id x) {
  if (type(x) == DType::Bool) x = cast(x, DType::Float32);
  const auto move =
      dice.one_of({&Moves::matrix_product, &Moves::matrix_product, &Moves::einsum, &Moves::contraction,
                   &Moves::contraction, &Moves::filter, &Moves::layer, &Moves::attention, &Moves::attention});
  return (this->*move)(x);
}

/// Those of `x` as the left factor, as far as the number of terms allows.
Moves::Sides Moves::sides_for(Id x, std::int64_t most_terms) {
  const Dims own = rank(x) >= 2 && rank(x) <= 4 && size(x) > 0 ? shape(x) : Dims{70, 20};
  Sides sides{Dims(own.begin(), own.end() - 2), std::min<std::int64_t>(own[own.size() - 2], 400),
              std::min<std::int64_t>(own[own.size() - 1], 120), any_side(dice)};
  for (std::int64_t& extent : sides.batch) extent = std::min<std::int64_t>(extent, 3);
  const std::int64_t area = most_terms / element_count(sides.batch) / sides.depth;
  sides.columns = std::min(sides.columns, std::max<std::int64_t>(area / sides.rows, 65));
  sides.rows = std::clamp<std::int64_t>(area / sides.columns, 1, sides.rows);
  return sides;
}

Dims Moves::perhaps_shared(const Dims& batch) {
  Dims own(batch.begin() + (dice.percent(25) ? dice.between(0, batch.size()) : 0), batch.end());
  for (std::int64_t& extent : own) extent = dice.percent(30) ? 1 : extent;
  return own;
}

Id Moves::new_factor(DType own, const Dims& extents) {
  const int last = extents.size() - 1;
  const int choice = dice.below(100);
  if (choice < 20 && last > 0) {
    Part transposed = whole_of(extents);
    Dims stored = extents;
    std::swap(stored[last], stored[last - 1]);
    std::swap(transposed.picks[last], transposed.picks[last - 1]);
    return view(input(own, stored), transposed);
  }
  if (choice < 28) {  // 8-bit weights and their scales
    const Id weights = cast(input(DType::Int8, extents), widened(own));
    return map(Op::Multiply, {weights, input(widened(own), {extents[last]})});
  }
  return choice < 40 ? filling(own, extents) : input(own, extents);
}

/// Mostly `x` itself if it has that shape. It has the type of `x`, or for 16-bit floats sometimes float.
Id Moves::factor(Id x, const Dims& extents) {
  const DType own = type(x);
  Id id = dice.percent(80) && shape(x) == extents ? x : new_factor(own, extents);
  if (dice.percent(15) && !is_complex(own)) id = map(Op::Maximum, {id, number(widened(own), 0)});
  if (dice.percent(15)) {
    const Op op = mixing_op(own);
    id = map(op, {id, partner(own, extents)});
  }
  return dice.percent(60) ? cast(id, own) : id;
}

Id Moves::compose(Form form, const Dims& extents, std::vector<Id> operands) {
  const DType result = widened(type(operands[0]));
  return add({.action = Action::Composed,
              .type = result,
              .shape = extents,
              .operands = std::move(operands),
              .form = std::move(form)});
}

/// A formula, and then often a fold of the rows.
Id Moves::after_product(Id x) {
  const int last = rank(x) - 1;
  if (dice.percent(30)) x = map(Op::Multiply, {x, constant(type(x))});
  const DType narrow = type(x) == DType::Float32 ? dice.one_of({DType::BFloat16, DType::Float16}) : type(x);
  if (dice.percent(40)) {
    const Dims extents = dice.one_of({shape(x), Dims{shape(x)[last]}, replace_axis(shape(x), last, {1})});
    x = map(Op::Add, {x, input(dice.percent(50) ? narrow : type(x), extents)});
  }
  if (dice.percent(25)) x = cast(x, narrow);
  if (dice.percent(25)) x = dice.percent(50) ? mix(x) : elementwise(x);
  if (dice.percent(10)) visible.push_back(x);
  if (rank(x) == 0 || dice.percent(45)) return x;

  const int axis = dice.percent(80) ? rank(x) - 1 : dice.below(rank(x));
  Dims result = shape(x);
  const int choice = dice.below(100);
  if (choice < 15) {
    x = cast(x, type(x) == DType::Float64 ? type(x) : DType::Float32);
    const Id total = compose(LogSumExp{}, replace_axis(result, axis, {}), {x});
    program.statements[total].axis = axis;
    note_growth(total);
    return total;
  }
  if (choice < 35) return top_k_along(x, axis, dice.one_of({1, 2, 5, 10, 16, 40}));
  const Fold fold = dice.one_of({Fold::Sum, Fold::Sum, Fold::Min, Fold::Max, Fold::ArgMin, Fold::ArgMax});
  return reduce(fold, x, 1U << axis, dice.percent(30));
}

Id Moves::matrix_product(Id x) {
  const auto [batch, rows, depth, columns] = sides_for(x, most_walked_terms);
  const bool left_is_whole = dice.percent(80);
  const Dims shared = perhaps_shared(batch);
  const Id a = factor(x, joined(left_is_whole ? batch : shared, {rows, depth}));
  const Id b = factor(x, joined(left_is_whole ? shared : batch, {depth, columns}));
  return after_product(compose(MatrixProduct{}, joined(batch, {rows, columns}), {a, b}));
}

Id Moves::einsum(Id x) {
  const Sides sides = sides_for(x, most_walked_terms);
  Dims extents;
  // One label, or two that share the extent.
  const auto labels_for = [&](std::int64_t extent) {
    const std::int64_t part = std::min<std::int64_t>(dice.one_of({1, 1, 2, 4}), extent);
    std::string labels;
    for (const std::int64_t each : part == 1 ? Dims{extent} : Dims{part, extent / part}) {
      labels += static_cast<char>('a' + extents.size());
      extents.push_back(each);
    }
    return labels;
  };
  const std::string batch = sides.batch.empty() ? "" : labels_for(element_count(sides.batch));
  const std::string rows = labels_for(sides.rows);
  const std::string inner = labels_for(sides.depth);
  const std::string columns = labels_for(sides.columns);
  Contraction form{batch + rows + inner, batch + inner + columns, batch + rows + columns};
  for (std::string* term : {&form.a, &form.b, &form.result}) {
    if (dice.percent(50)) dice.shuffle(*term);
  }
  form.by_axes = dice.percent(50) && batch.empty();
  if (form.by_axes) {
    form.result = form.a + form.b;
    std::erase_if(form.result, [&](char label) { return inner.find(label) != std::string::npos; });
  }
  const auto shape_of = [&](const std::string& labels) {
    Dims own;
    for (const char label : labels) own.push_back(extents[label - 'a']);
    return own;
  };
  const Id a = factor(x, shape_of(form.a));
  const Id b = factor(x, shape_of(form.b));
  return after_product(compose(form, shape_of(form.result), {a, b}));
}

/// A fold of a formula of each row of one matrix and each row, or column, of another.
Id Moves::contraction(Id x) {
  const auto [batch, rows, depth, columns] = sides_for(x, most_stored_terms);
  const bool by_rows = dice.percent(70);
  const Dims shared = perhaps_shared(batch);
  const Id a = reshape(factor(x, joined(batch, {rows, depth})),
                       joined(batch, by_rows ? Dims{rows, 1, depth} : Dims{rows, depth, 1}));
  const Dims other = by_rows ? Dims{columns, depth} : Dims{depth, columns};
  const Id b = reshape(factor(x, joined(shared, other)), joined(joined(shared, {1}), other));
  const Op op =
      dice.one_of({Op::Subtract, Op::Subtract, Op::Multiply, Op::Add, is_complex(type(x)) ? Op::Add : Op::Minimum});
  Id terms = map(op, {a, b});
  if (dice.percent(60)) terms = map(dice.one_of({Op::Abs, Op::Square}), {terms});
  if (dice.percent(15)) terms = map(Op::Multiply, {terms, input(type(terms), by_rows ? Dims{depth} : Dims{depth, 1})});
  const Fold fold = dice.percent(60) ? dice.one_of({Fold::Sum, Fold::Sum, Fold::Min, Fold::Max}) : any_fold();
  return after_product(reduce(fold, terms, 1U << (rank(terms) - (by_rows ? 1 : 2)), false));
}

Id Moves::filter(Id x) {
  using fusemat::conv_mode;
  const Sides sides = sides_for(x, most_walked_terms);
  const Dims signal = dice.one_of<Dims>(
      {{sides.rows * sides.depth}, {sides.rows, sides.columns}, {sides.rows, sides.depth}, {5, sides.depth, 40}});
  Filter form{dice.percent(50), dice.one_of({conv_mode::full, conv_mode::same, conv_mode::valid})};
  if (dice.percent(30)) form.axis = dice.below(signal.size());
  const std::int64_t longest = form.axis || signal.size() == 1 ? dice.one_of({5, 17, 64}) : 11 - 2 * signal.size();
  Dims taps;
  Dims result = signal;
  for (int axis = 0; axis < signal.size(); ++axis) {
    if (form.axis.value_or(axis) != axis) continue;
    const std::int64_t count = std::min(dice.one_of({longest, dice.between(1, longest)}), signal[axis]);
    taps.push_back(count);
    if (form.mode != conv_mode::same) result[axis] += form.mode == conv_mode::full ? count - 1 : 1 - count;
  }
  const Id a = factor(x, signal);
  return after_product(compose(form, result, {a, factor(x, taps)}));
}

Id Moves::layer(Id x) {
  const Layer form{dice.one_of({1, 1, 1, 2, 3}), dice.one_of({0, 1, 1, 2}), dice.one_of({1, 1, 1, 2}),
                   dice.one_of({1, 1, 1, 2, 8})};
  const Sides sides = sides_for(x, most_walked_terms);
  const std::int64_t inputs = std::max<std::int64_t>(std::min<std::int64_t>(sides.depth, 32) / form.groups, 1);
  const std::int64_t outputs = dice.one_of({8, 24, 64, 64, 72});
  const std::int64_t side = 7 + sides.rows % 5;
  const Dims places = dice.one_of<Dims>({{sides.rows / 2 + 5}, {side, 8}, {9, side}, {5, 5, 5}});
  Dims result{dice.between(1, 2)};
  const Dims samples = joined(joined(result, places), {inputs * form.groups});
  Dims taps;
  for (const std::int64_t extent : places) {
    const std::int64_t count = dice.one_of({1, 2, places.size() < 3 ? 3 : 2, places.size() < 3 ? 3 : 1});
    taps.push_back(count);
    result.push_back((extent + 2 * form.padding - (count - 1) * form.dilation - 1) / form.stride + 1);
  }
  const Id a = factor(x, samples);
  return after_product(compose(form, joined(result, {outputs}), {a, factor(x, joined(taps, {inputs, outputs}))}));
}

Id Moves::attention(Id x) {
  if (!is_inexact(type(x)) || is_complex(type(x))) x = cast(x, DType::Float32);
  const auto [batch, queries, width, others] = sides_for(x, 4 * most_walked_terms);
  const std::int64_t keys = dice.percent(40) ? queries : others;
  const std::int64_t columns = dice.percent(60) ? width : any_depth(dice);
  Attention form{dice.percent(50)};
  if (dice.percent(60)) form.scale = dice.one_of({0.001, 1. / 64, 1. / 64, -0.02, 0.3});
  if (dice.percent(25)) form.slope = dice.one_of({-0.125, 0.03125});
  const Dims shared = perhaps_shared(batch);
  std::vector operands{factor(x, joined(batch, {queries, width})), factor(x, joined(shared, {keys, width})),
                       factor(x, joined(shared, {keys, columns}))};
  if (dice.percent(35)) {
    const Dims extents = dice.one_of<Dims>({{keys}, {queries, keys}, joined(batch, {1, keys})});
    const Id limit = number(DType::Int8, dice.one_of({-5, 0, 6}));  // the last hides whole rows
    operands.push_back(map(Op::Greater, {input(DType::Int8, extents), limit}));
  }
  const Id result = compose(form, joined(batch, {queries, columns}), operands);
  note_growth(result);
  return dice.percent(60) ? cast(result, dice.one_of({type(x), type(result)})) : after_product(result);
}

}  // namespace differential
