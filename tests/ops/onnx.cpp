// The single-operation cases that ONNX publishes, each mapped to the library's functions.

#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <numbers>

#include "support/data.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

using std::int16_t, std::int64_t, std::int8_t, std::uint64_t, std::uint8_t;

/// One case: its files, and the check of its results.
class Case {
 public:
  Case(std::filesystem::path folder, Expect& expect) : folder_(std::move(folder)), expect_(&expect) {}

  template <int Rank, class T = float>
  [[nodiscard]] Array<T, Rank> in(int number) const {
    return load_npy<T, Rank>(folder_ / fmt::format("input_{}.npy", number));
  }

  /// An input that holds the numbers of axes, or a diagonal.
  [[nodiscard]] std::vector<int64_t> numbers(int number) const { return in<1, int64_t>(number).to_vector(); }
  [[nodiscard]] Axes<1> axis_in(int number) const { return axis(numbers(number).at(0)); }
  [[nodiscard]] int64_t scalar_in(int number) const { return in<0, int64_t>(number).item(); }

  /// Compares with an output, in its type, its shape and its values.
  template <Expression E>
  void gives(E&& result, int number = 0, Line line = {}) const {
    using T = detail::ElementOf<E>;
    const std::filesystem::path path = folder_ / fmt::format("output_{}.npy", number);
    require_type(path, detail::dtype_of<T>);
    expect_->near(std::forward<E>(result), load_npy<T, detail::rank_of<E>>(path), 1e-5, line);
  }

 private:
  /// `load_npy` converts, so the type has to be read from the header.
  static void require_type(const std::filesystem::path& path, detail::DType type) {
    std::string header;
    std::getline(std::ifstream(path, std::ios::binary), header, '}');
    const std::string code = fmt::format("{}{}'", "buifc"[rung_of(kind_of(type))], size_of(type));
    CHECK_MESSAGE(header.find(code) != std::string::npos, path.string(), " does not hold ", row(type).name);
  }

  std::filesystem::path folder_;
  Expect* expect_;
};

Array<float, 3> slice(const Case& c, bool has_steps = true) {
  const std::vector<int64_t> along = c.numbers(3);
  std::array ranges{all, all, all};
  for (std::size_t k = 0; k < along.size(); ++k) {
    ranges.at(static_cast<std::size_t>(along[k] + 3) % 3) =
        range(c.numbers(1)[k], c.numbers(2)[k], has_steps ? c.numbers(4)[k] : 1);
  }
  return c.in<3>(0)(ranges[0], ranges[1], ranges[2]);
}

Matrix<float> scatter_elements(const Case& c, int along) {
  Matrix<float> data = c.in<2>(0);
  put_along_axis(data, c.in<2, int64_t>(1), c.in<2>(2), axis(along));
  return data;
}

template <int Rank, std::size_t Count>
void layer_normalization(const Case& c, const Axes<Count>& over) {
  const auto x = c.in<Rank>(0);
  const auto centre = mean(x, over, keep_dims);
  const auto inverse = rsqrt(var(x, over, keep_dims) + 1e-5);
  c.gives((x - centre) * inverse * c.in<Rank - 1>(1) + c.in<Rank - 1>(2));
  c.gives(centre, 1);
  c.gives(inverse, 2);
}

auto log_softmax(const auto& x, int along) {
  const auto shifted = x - max(x, axis(along), keep_dims);
  return shifted - logsumexp(shifted, axis(along), keep_dims);
}

auto gelu(const auto& x) { return x * (1 + erf(x / std::numbers::sqrt2)) / 2; }
auto gelu_by_tanh(const auto& x) {
  return x * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * pow(x, 3)))) / 2;
}

Vector<double> sums_of_later_elements(const Vector<double>& x) {
  const Range backwards = range(none, none, -1);
  return pad(cumsum(x(backwards), axis(0)), {{1, 0}})(range(0, -1))(backwards);
}

using Mapping = void (*)(const Case&);

#define GIVES(...) [](const Case& c) { c.gives(__VA_ARGS__); }
const std::map<std::string, Mapping>& mappings() {
  static const std::map<std::string, Mapping> table{
      {"add_bcast", GIVES(c.in<3>(0) + c.in<1>(1))},
      {"add_int8", GIVES(c.in<3, int8_t>(0) + c.in<3, int8_t>(1))},
      {"sub_bcast", GIVES(c.in<3>(0) - c.in<1>(1))},
      {"sub_uint8", GIVES(c.in<3, uint8_t>(0) - c.in<3, uint8_t>(1))},
      {"mul_bcast", GIVES(c.in<3>(0) * c.in<1>(1))},
      {"mul_int8", GIVES(c.in<3, int8_t>(0) * c.in<3, int8_t>(1))},
      {"div_bcast", GIVES(c.in<3>(0) / c.in<1>(1))},
      {"div_int32_trunc", GIVES(c.in<1, int>(0) / c.in<1, int>(1))},
      {"div_int16", GIVES(c.in<3, int16_t>(0) / c.in<3, int16_t>(1))},
      {"pow_bcast_array", GIVES(pow(c.in<2>(0), c.in<1>(1)))},
      {"pow_types_int64_int64", GIVES(pow(c.in<1, int64_t>(0), c.in<1, int64_t>(1)))},
      {"pow_types_float32_int32", GIVES(cast<float>(pow(c.in<1>(0), c.in<1, int>(1))))},
      {"mod_broadcast", GIVES(mod(c.in<3, int>(0), c.in<1, int>(1)))},
      {"mod_mixed_sign_int32", GIVES(mod(c.in<1, int>(0), c.in<1, int>(1)))},
      {"mod_int64_fmod", GIVES(fmod(c.in<1, int64_t>(0), c.in<1, int64_t>(1)))},
      {"mod_mixed_sign_float32", GIVES(fmod(c.in<1>(0), c.in<1>(1)))},
      {"mod_uint64", GIVES(mod(c.in<1, uint64_t>(0), c.in<1, uint64_t>(1)))},
      {"where_example", GIVES(where(c.in<2, bool>(0), c.in<2>(1), c.in<2>(2)))},
      {"clip", GIVES(clip(c.in<3>(0), c.in<0>(1), c.in<0>(2)))},
      {"clip_min_greater_than_max", GIVES(clip(c.in<1>(0), c.in<0>(1), c.in<0>(2)))},
      {"clip_default_max", GIVES(clip(c.in<3>(0), -INFINITY, c.in<0>(1)))},
      {"max_example", GIVES(max(max(c.in<1>(0), c.in<1>(1)), c.in<1>(2)))},
      {"max_uint64", GIVES(max(c.in<1, uint64_t>(0), c.in<1, uint64_t>(1)))},
      {"min_example", GIVES(min(min(c.in<1>(0), c.in<1>(1)), c.in<1>(2)))},
      {"min_float64", GIVES(min(c.in<1, double>(0), c.in<1, double>(1)))},
      {"reduce_sum_keepdims_random", GIVES(sum(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_sum_negative_axes_keepdims_random", GIVES(sum(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_sum_empty_set_non_reduced_axis_zero", GIVES(sum(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_sum_default_axes_keepdims_random", GIVES(sum(c.in<3>(0), keep_dims))},
      {"reduce_mean_do_not_keepdims_random", GIVES(mean(c.in<3>(0), c.axis_in(1)))},
      {"reduce_mean_negative_axes_keepdims_random", GIVES(mean(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_max_bool_inputs", GIVES(max(c.in<2, bool>(0), c.axis_in(1), keep_dims))},
      {"reduce_max_keepdims_random", GIVES(max(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_min_do_not_keepdims_random", GIVES(min(c.in<3>(0), c.axis_in(1)))},
      {"reduce_min_bool_inputs", GIVES(min(c.in<2, bool>(0), c.axis_in(1), keep_dims))},
      {"reduce_prod_empty_set", GIVES(prod(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_prod_do_not_keepdims_random", GIVES(prod(c.in<3>(0), c.axis_in(1)))},
      {"reduce_l2_keep_dims_random", GIVES(norm(c.in<3>(0), c.axis_in(1), keep_dims))},
      {"reduce_log_sum_exp_keepdims_random", GIVES(logsumexp(c.in<3, double>(0), c.axis_in(1), keep_dims))},
      {"reduce_log_sum_exp_do_not_keepdims_random", GIVES(logsumexp(c.in<3, double>(0), c.axis_in(1)))},
      {"argmax_no_keepdims_example", GIVES(argmax(c.in<2>(0), axis(1)))},
      {"argmax_negative_axis_keepdims_random", GIVES(argmax(c.in<3>(0), axis(-1), keep_dims))},
      {"argmin_keepdims_example", GIVES(argmin(c.in<2>(0), axis(1), keep_dims))},
      {"argmin_default_axis_random", GIVES(argmin(c.in<3>(0), axis(0), keep_dims))},
      {"cumsum_1d", GIVES(cumsum(c.in<1, double>(0), axis(c.scalar_in(1))))},
      {"cumsum_2d_axis_0", GIVES(cumsum(c.in<2, double>(0), axis(c.scalar_in(1))))},
      {"cumsum_1d_reverse_exclusive", GIVES(sums_of_later_elements(c.in<1, double>(0)))},
      {"softmax_axis_0", GIVES(softmax(c.in<3>(0), axis(0)))},
      {"softmax_axis_1", GIVES(softmax(c.in<3>(0), axis(1)))},
      {"logsoftmax_axis_1", GIVES(log_softmax(c.in<3>(0), 1))},
      {"logsoftmax_large_number", GIVES(log_softmax(c.in<2>(0), -1))},
      {"layer_normalization_2d_axis1", [](const Case& c) { layer_normalization<2>(c, axis(1)); }},
      {"layer_normalization_4d_axis1", [](const Case& c) { layer_normalization<4>(c, axes(1, 2, 3)); }},
      {"gelu_default_2", GIVES(gelu(c.in<3>(0)))},
      {"gelu_tanh_1", GIVES(gelu_by_tanh(c.in<1>(0)))},
      {"sigmoid", GIVES(sigmoid(c.in<3>(0)))},
      {"gather_0", GIVES(take(c.in<4>(0), c.in<1, int64_t>(1), axis(0)))},
      {"gather_2d_indices", GIVES(take(c.in<2>(0), c.in<2, int64_t>(1), axis(1)))},
      {"gather_negative_indices", GIVES(take(c.in<1>(0), c.in<1, int64_t>(1), axis(0)))},
      {"gather_elements_0", GIVES(take_along_axis(c.in<2>(0), c.in<2, int64_t>(1), axis(1)))},
      {"gather_elements_1", GIVES(take_along_axis(c.in<2>(0), c.in<2, int64_t>(1), axis(0)))},
      {"scatter_elements_with_axis", GIVES(scatter_elements(c, 1))},
      {"scatter_elements_with_negative_indices", GIVES(scatter_elements(c, 1))},
      {"scatter_elements_without_axis", GIVES(scatter_elements(c, 0))},
      {"transpose_default", GIVES(transpose(c.in<3>(0)))},
      {"transpose_all_permutations_3", GIVES(transpose(c.in<3>(0), axes(1, 2, 0)))},
      {"slice_neg_steps", GIVES(slice(c))},
      {"slice_start_out_of_bounds", GIVES(slice(c))},
      {"slice_negative_axes", GIVES(slice(c, false))},
      {"slice_neg", GIVES(slice(c))},
      {"concat_1d_axis_0", GIVES(concatenate(c.in<1>(0), c.in<1>(1)))},
      {"concat_2d_axis_1", GIVES(concatenate(c.in<2>(0), c.in<2>(1), axis(1)))},
      {"tril_neg", GIVES(tril(c.in<2, int64_t>(0), c.scalar_in(1)))},
      {"triu_square_neg", GIVES(triu(c.in<3, int64_t>(0), c.scalar_in(1)))},
      {"eyelike_populate_off_main_diagonal", GIVES(eye<float>(c.in<2>(0).rows(), c.in<2>(0).cols(), 1))},
      {"eyelike_without_dtype", GIVES(identity<int>(c.in<2>(0).shape()))},
      {"matmul_2d", GIVES(matmul(c.in<2>(0), c.in<2>(1)))},
      {"matmul_bcast", GIVES(matmul(c.in<4>(0), c.in<4>(1)))},
      {"matmul_4d_1d", GIVES(matmul(c.in<4>(0), c.in<1>(1)))},
      {"matmul_1d_1d", GIVES(matmul(c.in<1>(0), c.in<1>(1)))},
      {"gemm_all_attributes", GIVES(0.25 * matmul(transpose(c.in<2>(0)), transpose(c.in<2>(1))) + 0.35 * c.in<2>(2))},
      {"gemm_default_vector_bias", GIVES(matmul(c.in<2>(0), c.in<2>(1)) + c.in<2>(2))},
      {"cast_FLOAT_to_FLOAT16", GIVES(cast<float16>(c.in<2>(0)))},
      {"cast_DOUBLE_to_FLOAT", GIVES(cast<float>(c.in<2, double>(0)))},
      {"cast_FLOAT16_to_FLOAT", GIVES(cast<float>(c.in<2, float16>(0)))},
  };
  return table;
}

}  // namespace

TEST_CASE("every ONNX case gives its published result") {
  const auto folder = data_path("onnx-node");
  if (!folder) return;
  std::ifstream index(*folder / "index.tsv");
  std::string line;
  std::getline(index, line);

  int cases = 0;
  Expect expect;
  for (; std::getline(index, line); ++cases) {
    const std::string name = line.substr(0, line.find('\t'));
    INFO(name);
    mappings().at(name.substr(std::strlen("test_")))(Case(*folder / name, expect));
  }
  CHECK(cases == 85);
}
