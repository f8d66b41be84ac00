// `lfilter`, in SciPy's steps: the transposed second direct form.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/convolve.hpp"
#include "fusemat/detail/ops/recurrence.hpp"
#include "fusemat/scopes.hpp"
#include "ops/finite.hpp"
#include "ops/linear_recurrence.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr std::string_view filtering = "lfilter";

/// A thread keeps a state for each in a register.
constexpr std::int64_t most_coefficients = 33;

/// Of a vector, or each on its own.
class Coefficients {
 public:
  explicit Coefficients(Ref vector) : vector_(flattened(std::move(vector))) {}
  explicit Coefficients(std::span<const double> numbers) : numbers_(numbers) {}

  [[nodiscard]] std::int64_t size() const { return vector_ ? vector_->shape[0] : std::ssize(numbers_); }
  [[nodiscard]] DType type() const { return vector_ ? vector_->type : DType::Float64; }
  [[nodiscard]] Ref at(std::int64_t place, DType type) const {
    return vector_ ? cast_to(reshape(slice_of(vector_, 0, place, 1), {}), type)
                   : scalar(numbers_[place], type, filtering);
  }
  [[nodiscard]] Ref whole(DType type, Device device) const {
    return cast_to(vector_ ? vector_ : upload(DType::Float64, {size()}, numbers_.data(), device), type);
  }

 private:
  Ref vector_;
  std::span<const double> numbers_;
};

/// As much of the convolution along `axis` as `signal` is long.
Ref causally_convolved(const Ref& signal, const Ref& taps, int axis = 0) {
  return convolve(padded_with_zeros(signal, axis, taps->shape[0] - 1, 0), taps, {conv_mode::valid, axis});
}

/// The first `count` terms or more of 1 / a, by Newton's method.
Ref impulse_response(const Ref& a, std::int64_t count) {
  Ref response = uniform_like(a, a->type, {1}, 1);
  for (std::int64_t known = 1; known < count; known *= 2) {
    const Ref padded = padded_with_zeros(response, 0, 0, known);
    const Ref excess = slice_of(causally_convolved(padded, a), 0, known, known);
    response = concatenate({response, step(Op::Negate, causally_convolved(excess, response))}, a->type, 0);
  }
  return response;
}

/// A feedback that is too long for registers, such as an echo, goes by blocks that each depend only on the one before.
Ref fed_back_by_blocks(const Ref& signal, const Ref& a, int axis) {
  const std::int64_t length = signal->shape[axis];
  const std::int64_t block = a->shape[0] - 1;
  const Handle response(slice_of(impulse_response(a, block), 0, 0, block));
  Handle result(uniform_like(signal, signal->type, replace_axis(signal->shape, axis, {block + length}), 0));
  for (std::int64_t first = 0; first < length; first += block) {
    const std::int64_t count = std::min(block, length - first);
    const Ref echo = convolve(padded_with_zeros(slice_of(result.ref(), axis, first, block), axis, 0, count), a,
                              {conv_mode::valid, axis});
    Picks box = whole_axes(signal->shape.size());
    box[axis].start = block + first;
    const Ref part = causally_convolved(slice_of(signal, axis, first, count) - echo, response.ref(), axis);
    assign(result, paste(result.take(), part, box, PasteUse::Write, inner_mode()));
  }
  return slice_of(result.ref(), axis, block, length);
}

/// `feedback` is negated, and lacks the coefficient of the output itself.
Ref fed_back(const Ref& signal, const std::vector<Precise>& forward, const std::vector<Precise>& feedback, DType type,
             int axis) {
  const int order = static_cast<int>(std::max(forward.size() - 1, feedback.size()));
  const auto next = [&](std::span<const Precise> delays, std::span<const Precise> input) {
    const Precise y = delays[0] + forward[0] * input[0];
    std::vector<Precise> states;
    for (int k = 1; k <= order; ++k) {
      std::optional<Precise> sum;
      const auto add = [&](const Precise& term) { sum = sum ? *sum + term : term; };
      if (k < order) add(delays[k]);
      if (k < std::ssize(forward)) add(input[0] * forward[k]);
      if (k <= std::ssize(feedback)) add(y * feedback[k - 1]);
      // Only a term of the input alone can be less precise than the states.
      states.push_back({sum->high, sum->low || !y.low ? sum->low : constant(y.low->type, {})});
    }
    states.push_back(y);
    return states;
  };
  return run_from_rest({order, 1, type, next}, {{signal}}, axis, filtering).back().high;
}

Ref filtered(const Coefficients& b, const Coefficients& a, Ref x, DType result, std::int64_t axis) {
  const int along = checked_axis(axis, x->shape, filtering);
  if (b.size() == 0 || a.size() == 0) fail<ValueError>(filtering, "{} has no coefficients", b.size() == 0 ? "b" : "a");
  if (element_count(x->shape) == 0) return cast_to(std::move(x), result);
  const FiniteCheck checked(filtering, x);
  const CheckFinite only_at_the_end{false};
  const FastMath exact{false};  // which pairs of doubles need

  const DType type = promote(result, promote(inexact_type(a.type()), inexact_type(b.type())));
  const Device device = device_of(x);
  const Ref scale = a.at(0, type);
  x = detach(std::move(x));
  std::vector<Precise> forward{{scalar(1, type, filtering)}};
  if (a.size() == 1 || std::max(a.size(), b.size()) > most_coefficients) {
    const DType summed = a.size() == 1 ? result : type;
    x = causally_convolved(cast_to(std::move(x), summed), cast_to(b.whole(type, device) / scale, summed), along);
  } else {
    forward.clear();
    for (std::int64_t k = 0; k < b.size(); ++k) forward.push_back({b.at(k, type) / scale});
  }
  if (a.size() > most_coefficients) {
    x = fed_back_by_blocks(x, a.whole(type, device) / scale, along);
  } else if (a.size() > 1) {
    std::vector<Precise> feedback;
    for (std::int64_t k = 1; k < a.size(); ++k) feedback.push_back({step(Op::Negate, a.at(k, type) / scale)});
    x = fed_back(x, forward, feedback, type, along);
  }
  return checked(cast_to(std::move(x), result));
}

}  // namespace

Ref lfilter(Ref b, Ref a, Ref x, DType type, std::int64_t axis) {
  return filtered(Coefficients(detach(std::move(b))), Coefficients(detach(std::move(a))), std::move(x), type, axis);
}

Ref lfilter(std::span<const double> b, std::span<const double> a, Ref x, DType type, std::int64_t axis) {
  if (!a.empty() && a[0] == 0)
    fail<ValueError>(filtering, "the first coefficient of a is 0, so the output is not determined");
  return filtered(Coefficients(b), Coefficients(a), std::move(x), type, axis);
}

}  // namespace fusemat::detail::ops
