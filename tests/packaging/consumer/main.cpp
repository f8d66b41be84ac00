// A user's program. It prints in every way, since that is where versions of fmt differ.

#include <fusemat/fusemat.hpp>
#include <iomanip>
#include <sstream>

#if defined(FUSEMAT_HOST_COMPILER) || __has_include("devices/backend.hpp")
#error "fusemat's private settings have leaked into its user's build"
#endif

namespace fm = fusemat;

namespace {

int failures = 0;

void expect(const std::string& text, const char* part) {
  if (text.find(part) != std::string::npos) return;
  fmt::print(stderr, "expected {} in:\n{}\n", part, text);
  ++failures;
}

}  // namespace

int main() {
  const fm::Matrix<float> x{{1, 2}, {3, 4}};
  const fm::Vector<float> y = sum(2 * x(fm::range(0, 2), fm::all) + 1, fm::axis(1));
  expect(fm::source(y), "__global__");
  expect(fm::explain(y), "1 kernel");
  expect(fmt::format("{}", y), "[ 8, 16]");
  expect(fmt::format("<{}>", fm::stats().launches), "<1>");

  expect(fmt::format("{:.2f}", y / 3), "[2.67, 5.33]");
  expect(fmt::format("{:{}.{}f}", y, 6, 1), "[   8.0,   16.0]");
  expect(fmt::format("{:#x}", fm::Vector<int>{16, 255}), "[0x10, 0xff]");
  expect(fmt::format("{} {}", y > 9, x(1, 1)), "[false,  true] 4");
  expect(fmt::format("{}", fm::Vector<std::complex<double>>{{1, -2}}), "1-2");
  expect(fmt::format("{} {:>5}", x.shape(), fm::Device::cpu()), "[2, 2]   cpu");
  expect(fmt::format("{}", fm::compare_fusion([&] { return x * x + 1; })), "fused");
  std::ostringstream stream;
  stream << std::setprecision(3) << y / 3;
  expect(stream.str(), "[2.67, 5.33]");

  const fm::Function<float(float)> twice{"twice", {"t"}, "return t + t;"};
  fm::Random rng{1};
  expect(fmt::format("{}", twice(matmul(x, x))(0, fm::all)), "[14, 20]");
  expect(fmt::format("{}", max(rng.uniform<float>({100})) < 2), "true");
  try {
    expect(fmt::format("{}", x + fm::zeros<float>(3)), "an error");
  } catch (const fm::ShapeError& error) {
    expect(error.what(), "{2, 2} and {3}");
  }

  fmt::print("{} failures with fmt {} on {}\n", failures, FMT_VERSION, fm::current_device());
  return failures;
}
