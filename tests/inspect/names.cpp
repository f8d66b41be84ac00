// That each name in a listing has one meaning.

#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

TEST_CASE("values that a user names alike, or as explain would, stay apart") {
  const auto array = [](std::string_view name) { return named(counting<float>({4}), name); };
  CHECK(statements_in(explain(array("x") + array("x") * array("x_1"))) == "out0 = x + x_2 * x_1");
  CHECK(statements_in(explain(counting<float>({4}) + array("in0") * array("out0"))) == "out1 = in1 + in0 * out0");
  CHECK(statements_in(explain(exp(array("exp")) + array("A") * array("a"))) == "out0 = exp(exp_1) + A * a");

  const Function<float(float)> one{"f", {"x"}, "return x;"};
  const Function<float(float)> other{"f", {"x"}, "return -x;"};
  CHECK(statements_in(explain(other(one(array("f"))))) == "out0 = f_2(f_1(f))");
}

TEST_CASE("an array keeps its name from one evaluation to the next, and no other takes it") {
  const Vector<float> x = counting<float>({4});
  const std::string text = explain([&] {
    Vector<float> y = eval(x * 2);
    y = eval(exp(y) + x);
    y = counting<float>({4});  // which may well get the memory that y had
    eval(y - x);
  });
  CHECK(statements_in(text) == "out0 = in0 * 2; out1 = exp(out0) + in0; out2 = in1 - in0");
}

TEST_CASE("a span keeps the name of what was written to it") {
  std::vector<float> memory(4);
  const std::string text = explain([&] {
    auto s = host_span(memory.data(), {4});
    s = s + 1;
    return sum(s);
  });
  CHECK(statements_in(text) == "out0 = move(in0); out0(all) = in0 + 1; out1 = sum(out0)");
}

TEST_CASE("long names do not change how source lays a kernel out") {
  const auto lines = [](std::string_view name) {
    const Vector<float> x = counting<float>({4096});
    const std::string text = source(named(x * 2, name) + x, named(sum(x), name) * x + x * x);
    return std::count(text.begin() + static_cast<std::ptrdiff_t>(text.rfind("__global__")), text.end(), '\n');
  };
  CHECK(lines("a") == lines(std::string(40, 'a')));
}
