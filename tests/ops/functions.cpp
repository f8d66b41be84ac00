// `Function`: the user's own element-wise code.

#include <cmath>

#include "base/files.hpp"
#include "support/child.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("a Function broadcasts and fuses like exp") {
  const Function<float(float, float)> softplus{"softplus", {"x", "k"}, "return log1pf(expf(k * x)) / k;"};
  const Matrix<float> x{{0}, {40}};
  const Vector<std::int8_t> k{1, 2};
  const Fusion fused{true};
  const std::int64_t launches = stats().launches;
  const auto result = eval(softplus(x * 1, k) - softplus(x, 1));
  CHECK(stats().launches == launches + 1);
  Expect{}.near(result, {{0, -std::log(2.F) / 2}, {0, 0}});
  CHECK_REFUSED(ShapeError, "softplus: the shapes {2} and {3} do not broadcast", softplus(k, zeros<float>(3)));
}

TEST_CASE("a Function may have statements, and many parameters of any type") {
  const Function<int(std::int64_t)> collatz{"collatz", {"n"}, R"(
    int steps = 0;
    for (; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;)"};
  const Function<double(bool, double, double, double, int)> mix{
      "mix", {"on", "a", "b", "t", "n"}, "return on ? a + (b - a) * t : n;"};
  const Vector<int> n{1, 6, 27};
  Expect expect;
  expect(collatz(n), {0, 8, 111});
  expect(mix(n > 1, n, 10, 0.5, -1), {-1, 8, 18.5});
}

TEST_CASE("a Function is called only on the array's own elements") {
  // On a zero from past the end of the array, this would never return.
  const Function<int(int)> twos{"twos", {"n"}, "int count = 0; for (; n % 2 == 0; n /= 2) ++count; return count;"};
  const auto powers = tabulate<int>({37, 29}, [](std::int64_t k) { return 1 << (k % 29); });
  const Vector<int> v{8, 3, 4};
  check(pad(twos(v), 2, -1), {-1, -1, 3, 0, 2, -1, -1});
  check(sum(twos(powers), axis(1)), full<std::int64_t>(37, 406));
  check(max(twos(powers), axis(0)), counting<int>({29}));
}

TEST_CASE("Functions of one name stay apart, and outlive their objects") {
  const Vector<int> v{1, 2};
  const auto apply = [&](const char* body) { return Function<int(int)>{"f", {"x"}, body}(v); };
  check(apply("return x + 1;") * apply("return x + 2;"), {6, 12});
}

TEST_CASE("the parameters of a Function are distinct identifiers") {
  using Unary = Function<float(float)>;
  for (const char* name : {"", "2x", "x y", "x) { return 0; } //", "float", "é"}) {
    CHECK_REFUSED(ValueError, "is not an identifier", Unary{"f", {name}, "return 0;"});
  }
  CHECK_REFUSED(ValueError, "f: the Function has 1 parameters, but 2 names", Unary{"f", {"x", "y"}, "return x;"});
  CHECK_REFUSED(ValueError, "\"x\" is repeated", Function<int(int, int)>{"f", {"x", "x"}, "return x;"});
}

TEST_CASE("an error in a Function's body names the function and the line") {
  const Function<float(float)> broken{"broken", {"x"}, "float y = x;\nreturn y + missing;"};
  const Vector<float> v{1, 2};
  try {
    eval(broken(v));
    FAIL("it compiled");
  } catch (const CompileError& error) {
    // NVRTC and the host compilers write a place differently.
    const std::string message = error.what();
    CHECK_MESSAGE((message.find("broken:2") != std::string::npos || message.find("broken(2)") != std::string::npos),
                  message);
  }
  check(v + 1, {2, 3});
}

TEST_CASE("a Function's body must give a value") {
  const Vector<float> v{1, -2};
  for (const char* body : {"x * 2;", "", "if (x > 0) return x;", "return;", "if (x > 0) return x; else return\n;",
                           "for (int i = 0; i < x; ++i) if (i > 3) return 1;", "switch (int(x)) { case 1: return 1; }",
                           "float y; return y * x;"}) {
    const std::string shown = body;
    CAPTURE(shown);
    CHECK_THROWS_WITH_AS(eval(Function<float(float)>{"100% careless", {"x"}, body}(v)), doctest::Contains("careless"),
                         CompileError);
  }
  check(v + 1, {2, -1});
}

TEST_CASE("a Function's body may end in any statement that always returns") {
  const Vector<float> v{4, -2};
  Expect expect;
  for (const char* body :
       {"if (x > 0) return 1; else return x;", "while (true) { if (x <= 1) return x; x /= 2; }",
        "for (;; x /= 2) if (x <= 1) return x;", "again: if (x <= 1) return x; x /= 2; goto again;",
        "switch (int(x)) { case 4: return 1; default: return x; } // and so no return;",
        "float y; if (x > 0) y = 1; else if (x <= 0) y = x; return y;",
        "float y; if (x > 0) y = sqrtf(x) - 1; return x > 1 ? y : x;",
        "float to_return; [&] { to_return = x; if (x < 0) return; to_return = 1; }(); return to_return;"}) {
    expect(Function<float(float)>{"careful", {"x"}, body}(v), {1, -2});
  }
}

TEST_CASE("clang judges a Function's body in the same way" * doctest::test_suite("host")) {
  if (!find_in(std::getenv("PATH"), "clang++")) {
    MESSAGE("SKIPPED: no clang++");
    return;
  }
  check_child(run_child("a Function's body must give a value", {"FUSEMAT_CXX=clang++"}));
  check_child(run_child("a Function's body may end*", {"FUSEMAT_CXX=clang++"}));
}
