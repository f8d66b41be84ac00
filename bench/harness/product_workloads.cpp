#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "harness/checks.hpp"
#include "harness/compare.hpp"
#include "harness/workloads.hpp"

namespace bench {
namespace {

template <class Term>
double sum_of(Index count, const Term& term) {
  double total = 0;
  for (Index k = 0; k < count; ++k) total += term(k);
  return total;
}

/// The nearest bfloat16.
double in_bfloat16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::bit_cast<float>((bits + 0x7FFFU + (bits >> 16U & 1U)) & 0xFFFF0000U);
}

/// The relative error of a sum in floats that has then been rounded to bfloat16 so many times.
constexpr double after_roundings(double times) { return times * 0x1p-8 + 1e-4; }

/// Of a squared distance, which the workloads take as a difference of sums that are about `4 * depth` in all.
double distance_error(const Input& points) { return 2e-6 * static_cast<double>(points.cols()); }

double squared_distance(const Input& a, Index i, const Input& b, Index j) {
  return sum_of(a.cols(), [&](Index k) { return std::pow(double{a(i, k)} - b(j, k), 2); });
}

void check_l1_distance(const Inputs& in, const Results& results) {
  const Index n = in[1].rows();
  const auto element = [&](Index i) {
    return sum_of(in[0].cols(), [&](Index k) { return std::abs(in[0](i / n, k) - in[1](i % n, k)); });
  };
  checks::compare(results.at(0), in[0].rows() * n, element);
}

void check_rbf_kernel(const Inputs& in, const Results& results) {
  const Index n = in[1].rows();
  const auto element = [&](Index i) { return std::exp(-0.5 * squared_distance(in[0], i / n, in[1], i % n)); };
  checks::compare(results.at(0), in[0].rows() * n, element, {.relative = distance_error(in[0])});
}

void check_kernel_matvec(const Inputs& in, const Results& results) {
  const auto element = [&](Index i) {
    return sum_of(in[1].rows(), [&](Index j) { return std::exp(-squared_distance(in[0], i, in[1], j)) * in[2](j); });
  };
  checks::compare(results.at(0), in[0].rows(), element, {.steps = in[1].size(), .relative = distance_error(in[0])});
}

/// Neighbours at nearly one distance may come in either order, so it is their distances that are compared.
void check_knn(const Inputs& in, const Results& results) {
  constexpr Index nearest = 10;
  for (const Result& result : results) checks::expect_size(result, in[0].rows() * nearest);
  for (const Index query : checks::samples(in[0].rows(), in[1].size())) {
    std::vector<double> distances(in[1].rows());
    for (Index j = 0; j < in[1].rows(); ++j) distances[j] = squared_distance(in[0], query, in[1], j);
    std::vector<double> least(nearest);
    std::ranges::partial_sort_copy(distances, least);
    for (Index k = 0; k < nearest; ++k) {
      const Index at = query * nearest + k;
      const double of_neighbour = distances.at(std::llround(results.at(1).at(at)));
      checks::expect_near("a distance", results.at(0).at(at), least[k], distance_error(in[0]));
      checks::expect_near("the distance of a neighbour", of_neighbour, least[k], 2 * distance_error(in[0]));
    }
  }
}

/// How much nearer a point is to `centre` than to any other. It stops looking once that is below `-enough`.
double lead_of(Index centre, const Inputs& in, Index point, double enough) {
  const double own = squared_distance(in[0], point, in[1], centre);
  double lead = HUGE_VAL;
  for (Index other = 0; other < in[1].rows() && lead >= -enough; ++other) {
    if (other != centre) lead = std::min(lead, squared_distance(in[0], point, in[1], other) - own);
  }
  return lead;
}

/// The centre that the last point belongs to. Each point that is nearly as near to another may move it a little.
void check_kmeans_step(const Inputs& in, const Results& results) {
  const Index depth = in[0].cols();
  const double doubt = 2 * distance_error(in[0]);
  checks::expect_size(results.at(0), in[1].size());
  Index centre = 0;
  while (lead_of(centre, in, in[0].rows() - 1, 0) < 0) ++centre;

  std::vector<Index> members;
  double doubtful = 0;
  for (Index point = 0; point < in[0].rows(); ++point) {
    const double lead = lead_of(centre, in, point, doubt);
    if (lead >= 0) members.push_back(point);
    if (std::abs(lead) < doubt) ++doubtful;
  }
  const auto count = static_cast<double>(members.size());
  for (Index k = 0; k < depth; ++k) {
    const double mean = sum_of(std::ssize(members), [&](Index m) { return in[0](members[m], k); }) / count;
    checks::expect_near("a centre", results.at(0).at(centre * depth + k), mean, 1e-5 + doubtful / count);
  }
}

void check_normal_equations(const Inputs& in, const Results& results) {
  const Index depth = in[0].cols();
  std::vector<double> expected(depth);
  for (Index row = 0; row < in[0].rows(); ++row) {
    const double weight = sum_of(depth, [&](Index k) { return double{in[0](row, k)} * in[1](k); });
    for (Index k = 0; k < depth; ++k) expected[k] += weight * in[0](row, k);
  }
  checks::compare(results.at(0), depth, [&](Index k) { return expected[k]; });
}

void check_rotate_points(const Inputs& in, const Results& results) {
  const Index n = in[1].cols();
  const auto element = [&](Index i) {
    return sum_of(n, [&](Index k) { return double{in[0](i / n, k)} * in[1](k, i % n); }) + in[2](i % n);
  };
  checks::compare(results.at(0), in[0].size(), element, {.relative = 1e-6});
}

void check_fir(const Inputs& in, const Results& results) {
  const Index last = in[1].size() - 1;
  const auto element = [&](Index i) {
    return sum_of(in[1].size(), [&](Index k) { return double{in[0](i + last - k)} * in[1](k); });
  };
  checks::compare(results.at(0), in[0].size() - last, element);
}

void check_image_filter(const Inputs& in, const Results& results) {
  const Index taps = in[1].cols();
  const Index side = in[0].cols() - taps + 1;
  const auto element = [&](Index i) {
    return sum_of(in[1].size(),
                  [&](Index k) { return double{in[0](i / side + k / taps, i % side + k % taps)} * in[1](k); });
  };
  checks::compare(results.at(0), side * side, element);
}

/// Of square images and taps, with a padding of 1.
void check_conv_layer(const Inputs& in, const Results& results) {
  const Index whole = in[0].shape[1];
  const Index taps = in[1].rows();
  const Index side = whole + 3 - taps;
  const Index inputs = in[0].cols();
  const Index outputs = in[1].cols();
  const auto element = [&](Index i) {
    const Index place = i / outputs;
    const auto term = [&](Index k) {
      const Index row = place / side % side + k / inputs / taps - 1;
      const Index col = place % side + k / inputs % taps - 1;
      if (std::min(row, col) < 0 || std::max(row, col) >= whole) return 0.0;
      const Index pixel = (place / side / side * whole + row) * whole + col;
      return in_bfloat16(in[0](pixel, k % inputs)) * in_bfloat16(in[1](k, i % outputs));
    };
    return std::max(sum_of(taps * taps * inputs, term) + in_bfloat16(in[2](i % outputs)), 0.0);
  };
  checks::compare(results.at(0), in[0].rows() * side * side * outputs, element, {.relative = after_roundings(1)});
}

/// Element `i` of the product of two matrices of bfloat16.
double product_in_bfloat16(const Input& a, const Input& b, Index i) {
  return sum_of(a.cols(), [&](Index k) { return in_bfloat16(a(i / b.cols(), k)) * in_bfloat16(b(k, i % b.cols())); });
}

// These products are in the hundreds, where GELU and SiLU change nothing.
void check_linear_gelu(const Inputs& in, const Results& results) {
  const auto element = [&](Index i) {
    return product_in_bfloat16(in[0], in[1], i) + in_bfloat16(in[2](i % in[2].size()));
  };
  checks::compare(results.at(0), in[0].rows() * in[1].cols(), element, {.relative = after_roundings(1)});
}

void check_swiglu(const Inputs& in, const Results& results) {
  const auto element = [&](Index i) {
    return product_in_bfloat16(in[0], in[1], i) * product_in_bfloat16(in[0], in[2], i);
  };
  checks::compare(results.at(0), in[0].rows() * in[1].cols(), element, {.relative = after_roundings(3)});
}

enum class AttentionForm : std::uint8_t { Floats, Halves, CappedHalves };

template <AttentionForm form>
void check_attention(const Inputs& in, const Results& results) {
  constexpr bool has_floats = form == AttentionForm::Floats;
  const Index length = in[0].shape[2];
  const Index width = in[0].cols();
  const auto at = [&](int operand, Index row, Index col) {
    return has_floats ? in[operand](row, col) : in_bfloat16(in[operand](row, col));
  };
  const auto element = [&](Index i) {
    const Index query = i / width;
    double weighted = 0;
    double total = 0;
    for (Index key = query - query % length; key <= query; ++key) {
      const double score = sum_of(width, [&](Index k) { return at(0, query, k) * at(1, key, k); }) / std::sqrt(width);
      const double weight = std::exp(form == AttentionForm::CappedHalves ? 30 * std::tanh(score / 30) : score);
      weighted += weight * at(2, key, i % width);
      total += weight;
    }
    return weighted / total;
  };
  // The weights may round too.
  checks::compare(results.at(0), in[0].size(), element,
                  {.steps = length * width / 4, .relative = has_floats ? 1e-5 : after_roundings(1.5)});
}

}  // namespace

std::vector<Workload> product_workloads(int shrink) {
  const auto shorter = [&](Index count) { return std::max<Index>(count >> shrink, 2); };
  const auto fewer = [&](Index count) { return count >> (2 * shrink); };
  const auto of = [](const char* name, const std::vector<Shape>& shapes, checks::Check* check) {
    return Workload{name, name, inputs(shapes), check, 0};
  };
  const auto heads = [&](Index length) {
    return std::vector(3, Shape{shorter(8), shorter(16), length >> std::max(shrink - 2, 0), 64});
  };
  const Index side = 56 >> (shrink / 2);
  const Shape tokens{fewer(16384), 1024};
  const Shape weights{1024, 4096};
  return {
      of("l1_distance", {{shorter(4096), 128}, {shorter(4096), 128}}, check_l1_distance),
      of("rbf_kernel", {{shorter(16384), 32}, {shorter(16384), 32}}, check_rbf_kernel),
      of("kernel_matvec", {{fewer(65536), 16}, {fewer(65536), 16}, {fewer(65536)}}, check_kernel_matvec),
      of("knn", {{shorter(4096), 64}, {shorter(100000), 64}}, check_knn),
      of("kmeans_step", {{fewer(1 << 20), 64}, {256, 64}}, check_kmeans_step),
      of("normal_equations", {{fewer(1 << 20), 64}, {64}}, check_normal_equations),
      of("rotate_points", {{fewer(1 << 24), 3}, {3, 3}, {3}}, check_rotate_points),
      of("fir_255", {{fewer(1 << 26)}, {255}}, check_fir),
      of("image_filter", {{shorter(8192), shorter(8192)}, {7, 7}}, check_image_filter),
      of("conv_layer_bf16", {{shorter(32), side, side, 64}, {3, 3, 64, 64}, {64}}, check_conv_layer),
      of("linear_gelu_bf16", {tokens, weights, {4096}}, check_linear_gelu),
      of("swiglu_bf16", {tokens, weights, weights}, check_swiglu),
      of("attention_bf16", heads(2048), check_attention<AttentionForm::Halves>),
      of("attention_capped_bf16", heads(2048), check_attention<AttentionForm::CappedHalves>),
      of("attention_f32", heads(1024), check_attention<AttentionForm::Floats>),
  };
}

}  // namespace bench
