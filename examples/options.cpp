// Prices a European and an Asian call by simulating daily price paths. The paths are drawn, summed along time and
// reduced inside the kernel.
// usage: options [PATHS]

#include <cmath>
#include <fusemat/fusemat.hpp>
#include <numbers>
#include <string>

namespace fm = fusemat;
using fm::axis;

namespace {

constexpr double spot = 100;
constexpr double strike = 105;
constexpr double rate = 0.03;
constexpr double volatility = 0.25;
constexpr int days = 252;  // of trading in the year that the options run

double black_scholes() {
  const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double d1 = (std::log(spot / strike) + rate) / volatility + volatility / 2;
  return spot * cdf(d1) - strike * std::exp(-rate) * cdf(d1 - volatility);
}

struct Estimate {
  fm::Scalar<float> price;
  fm::Scalar<float> error;
};

Estimate call_on(const fm::Vector<float>& underlying) {
  auto payoff = std::exp(-rate) * max(underlying - strike, 0);
  return {mean(payoff), stddev(payoff) / std::sqrt(underlying.size())};
}

}  // namespace

void run(int argc, char** argv) {
  const std::int64_t paths = argc > 1 ? std::stoll(argv[1]) : 200'000;
  fm::Random rng{1};
  auto returns =
      (rate - volatility * volatility / 2) / days + volatility / std::sqrt(days) * rng.normal<float>({paths, days});
  const Estimate european = call_on(spot * exp(sum(returns, axis(1))));
  const Estimate asian = call_on(spot * mean(exp(cumsum(returns, axis(1))), axis(1)));
  fm::eval(european.price, european.error, asian.price, asian.error);

  fmt::print("Asian call:    {:.3f} ± {:.3f}\n", asian.price, asian.error);
  fmt::print("European call: {:.3f} ± {:.3f}, which is {:.1f} standard errors from Black-Scholes ({:.3f})\n",
             european.price, european.error, abs(european.price - black_scholes()) / european.error, black_scholes());
}
