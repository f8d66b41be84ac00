#include <fusemat/fusemat.hpp>

#if defined(FUSEMAT_HOST_COMPILER) || __has_include("runtime/backend.hpp")
#error "fusemat's private settings have leaked into its user's build"
#endif

namespace fm = fusemat;

int main() {
  const fm::Matrix<float> x{{1, 2}, {3, 4}};
  const fm::Vector<float> y = sum(2 * x(fm::range(0, 2), fm::all) + 1, fm::axis(1));
  const bool shows_cuda = fm::source(y).find("__global__") != std::string::npos;
  const std::string text = fmt::format("{}", y);
  fmt::print("{} in {} kernel on {}\n", text, fm::stats().launches, to_string(fm::current_device()));
  return shows_cuda && text == "[ 8, 16]" && fm::stats().launches == 1 ? 0 : 1;
}
