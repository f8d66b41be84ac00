// A formula, its plan, its CUDA source, its result, and what fusing it gains.
// usage: demo [MATRIX.npy]

#include <fusemat/fusemat.hpp>
#include <string>

namespace fm = fusemat;
using fm::axis, fm::keep_dims;

namespace {

fm::Matrix<float> formula(const fm::Matrix<float>& x, const fm::Vector<float>& bias) {
  auto h = 2 * x + bias;
  auto e = exp(h - max(h, axis(1), keep_dims));
  return e / sum(e, axis(1), keep_dims);
}

constexpr const char* formula_text = R"(auto h = 2 * x + bias;
auto e = exp(h - max(h, axis(1), keep_dims));
fm::Matrix<float> p = e / sum(e, axis(1), keep_dims);
)";

fm::Matrix<float> generated_matrix() {
  fm::Random rng{1};
  return rng.normal<float>({fm::current_device().is_cuda() ? 16384 : 2048, 4096});
}

std::string kernels_of(const std::string& source) {
  const std::size_t first = source.find("extern \"C\" __global__");
  return first == std::string::npos ? source : source.substr(first);
}

}  // namespace

void run(int argc, char** argv) {
  if (argc > 2) throw fm::ValueError(fmt::format("usage: {} [MATRIX.npy]", argv[0]));
  const fm::Matrix<float> x = named(fm::eval(argc == 2 ? fm::load_npy<float, 2>(argv[1]) : generated_matrix()), "x");
  const fm::Vector<float> bias = named(fm::eval(fm::linspace(0.F, 1.F, x.cols())), "bias");
  fmt::print("== Formula, for x of {} x {} on {}\n{}\n", x.rows(), x.cols(), to_string(fm::current_device()),
             formula_text);

  const fm::Matrix<float> p = named(formula(x, bias), "p");
  fmt::print("== Plan\n{}\n", fm::explain(p));
  fmt::print("== CUDA source, less the helpers that precede it\n{}\n", kernels_of(fm::source(p)));
  fmt::print("== Result\n{:.3g}\n\n", p);
  fmt::print("== Fused against unfused\n{}\n", fm::compare_fusion([&] { return formula(x, bias); }));
}
