#pragma once

#include "fusemat/detail/ops/attention.hpp"
#include "fusemat/product.hpp"

namespace fusemat {

/// Has each query see only the keys up to its own, with the last query at the last key.
struct Causal {};
inline constexpr Causal causal{};

/// What `scaled_by` returns.
struct AttentionScale {
  double value;
};

/// Multiplies the scores, in place of `1 / sqrt(q.cols())`.
constexpr AttentionScale scaled_by(double value) { return {value}; }

/// What `masked_by` returns.
template <Expression M>
struct AttentionMask {
  M is_seen;
};

/// Bools that broadcast to {batch..., queries, keys}, and are true where the query sees the key.
template <Expression M>
[[nodiscard]] AttentionMask<M> masked_by(const M& is_seen) {
  static_assert(detail::type_in<M> == detail::DType::Bool,
                "fusemat: a mask holds bools; write m != 0, or add a bias in a callable (score, i, j)");
  return {is_seen};
}

namespace detail {

/// What a callable makes of the scores and of the numbers of the queries and the keys.
template <class Change, class Scores>
using ChangedScores = std::invoke_result_t<const Change&, Scores, Matrix<std::int64_t>, Matrix<std::int64_t>>;

template <class Change, class Scores>
concept ChangesScores = Expression<ChangedScores<Change, Scores>>;

template <class Option>
inline constexpr bool is_mask = false;
template <class M>
inline constexpr bool is_mask<AttentionMask<M>> = true;

template <class Option, class Scores>
constexpr bool option_borrows() {
  if constexpr (is_mask<Option>) return any_borrows<decltype(Option::is_seen)>;
  if constexpr (ChangesScores<Option, Scores>) return any_borrows<ChangedScores<Option, Scores>>;
  return false;
}

template <class Scores, class Option>
void apply_option(ops::Attention& call, const Option& option) {
  if constexpr (is_mask<Option>) {
    call.mask_by(option.is_seen.node());
  } else if constexpr (ChangesScores<Option, Scores>) {
    require_order<type_in<ChangedScores<Option, Scores>>>();
    using Numbers = Matrix<std::int64_t>;
    call.replace_scores(
        node_of(option(Scores(call.scores()), Numbers(call.query_numbers()), Numbers(call.key_numbers()))));
  } else {
    static_assert(std::same_as<Option, Causal> || std::same_as<Option, AttentionScale>,
                  "fusemat: the options are causal, scaled_by(s), masked_by(m), and a callable (score, i, j) that "
                  "takes arrays and gives one");
  }
}

template <class... Options>
std::optional<double> scale_among(const Options&... options) {
  std::optional<double> scale;
  [[maybe_unused]] const auto take = [&]<class Option>(const Option& option) {
    if constexpr (std::same_as<Option, AttentionScale>) scale = option.value;
  };
  (take(options), ...);
  return scale;
}

}  // namespace detail

/// `softmax(q kᵀ s) v` of {batch..., queries, width}, {batch..., keys, width} and {batch..., keys, columns}, whose
/// batch axes broadcast. The options are `causal`, `scaled_by(s)`, `masked_by(m)`, and a callable `(score, i, j)`. That
/// is called once, with all the scaled scores, a column of the queries' numbers and a row of the keys', and gives new
/// scores. A query that sees no key gives zeros.
template <Expression Q, Expression K, Expression V, class... Options>
[[nodiscard]] auto attention(const Q& q, const K& k, const V& v, const Options&... options) {
  using namespace detail;
  static_assert(Q::rank >= 2 && K::rank >= 2 && V::rank >= 2,
                "fusemat: queries, keys and values are the rows of matrices; for one query write q(new_axis)");
  require_order<type_in<Q>, type_in<K>, type_in<V>>();
  constexpr DType type = inexact_type(promote(promote(type_in<Q>, type_in<K>), type_in<V>));
  constexpr int rank = std::max({Q::rank, K::rank, V::rank});
  using Scores = Result<TypeOf<type>, rank, Q, K>;
  constexpr bool borrows = (any_borrows<Q, K, V> || ... || option_borrows<Options, Scores>());

  ops::Attention call(q.node(), k.node(), v.node(), type, scale_among(options...));
  (apply_option<Scores>(call, options), ...);
  using Attended = std::conditional_t<borrows, ReadOnly<TypeOf<type>, rank, true>, Array<TypeOf<type>, rank>>;
  return Attended(std::move(call).result((std::same_as<Options, Causal> || ...)));
}

}  // namespace fusemat
