// When work runs, what fuses, and what is stored.

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("nothing runs until a result is needed, and a dropped value never does") {
  const Matrix<float> x = counting<float>({6, 8});
  Matrix<float> p;
  CHECK(launches_of([&] {
          const Matrix<float> dropped = exp(x);
          auto e = exp(x - max(x, axis(1), keep_dims));
          p = e / sum(e, axis(1), keep_dims);
          CHECK(explain(p).starts_with("1 kernel on"));
          CHECK(source(p).find("__global__") != std::string::npos);
        }) == 0);
  CHECK(launches_of([&] { CHECK(p.to_vector().size() == 48); }) == 1);
  CHECK(launches_of([&] { CHECK(p(5, 7).item() == doctest::Approx(0.632333)); }) == 0);
  CHECK(explain(p).starts_with("1 kernel on"));  // the one that made it
}

TEST_CASE("equal subexpressions are computed once, for all the results of a kernel") {
  const Vector<float> x = counting<float>({100});
  const std::string text = source(sqrt(x) + x, sqrt(x) * x);
  const std::size_t kernel = text.find("__global__");
  CHECK(text.find("__global__", kernel + 1) == std::string::npos);
  CHECK(text.find("fm::sqrt(", kernel) == text.rfind("fm::sqrt("));
}

TEST_CASE("a constructed array is stored by the second evaluation that needs it, and an assigned one by the first") {
  const Vector<float> x = counting<float>({4096});
  constexpr std::int64_t bytes = std::int64_t{4096} * 4;
  const auto stored_by = [](const auto& total) { return peak_bytes_of([&] { eval(total()); }) / bytes; };

  const Vector<float> constructed = x + 1;
  CHECK(stored_by([&] { return sum(constructed); }) == 0);
  CHECK(stored_by([&] { return max(constructed); }) == 1);
  CHECK(launches_of([&] { eval(constructed); }) == 0);

  Vector<float> assigned = x;
  assigned = assigned + 1;
  CHECK(launches_of([&] { eval(sum(assigned)); }) == 1);
  CHECK(launches_of([&] { eval(assigned); }) == 0);

  auto formula = x + 1;
  for (int use = 0; use < 3; ++use) CHECK(stored_by([&] { return sum(formula); }) == 0);
}

TEST_CASE("a reduction that is still held is stored when it is first computed") {
  const Matrix<float> x = counting<float>({6, 8});
  const Matrix<float> totals = sum(x, axis(1), keep_dims);
  CHECK(launches_of([&] { eval(x / totals); }) == 1);
  CHECK(launches_of([&] { CHECK(totals(0, 0).item() == 28); }) == 0);
}

TEST_CASE("an assignment reuses memory that nothing else can see") {
  Vector<float> v = counting<float>({4096});
  CHECK(peak_bytes_of([&] { eval(v = 2 * v + 1); }) == 0);
  const Vector<float> copy = v;
  CHECK(peak_bytes_of([&] { eval(v = 2 * v + 1); }) == 4096 * 4);
  CHECK(copy(1).item() == 3);
  CHECK(v(1).item() == 7);
}

TEST_CASE("swapping two rows copies neither the matrix nor the wrong row") {
  Matrix<float> m = counting<float>({512, 64});
  const auto swap = [&] {
    const Vector<float> row = m(3);
    m(3) = m(400);
    m(400) = row;
    eval(m);
  };
  CHECK(peak_bytes_of(swap) < 4096);
  CHECK(m(3, 1).item() == 400 * 64 + 1);
  CHECK(m(400, 1).item() == 3 * 64 + 1);
}

TEST_CASE("index maps and draws take no kernel of their own") {
  const Matrix<float> a = counting<float>({12, 12});
  const Vector<int> rows{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
  Random rng{1};
  CHECK(launches_of([&] {
          auto moved = transpose(exp(a)) + roll(a, 5, axis(0)) + pad(a(range(1, -1), range(1, -1)) * 2, 1);
          auto built = concatenate(a(range(0, 4)) + 1, tril(a)(range(4, none)), axis(0)) * take(a, rows, axis(0));
          eval(reshape(moved + built + eye<float>(12) + rng.normal<float>({12}), {144}));
        }) == 1);
}

TEST_CASE("reductions fuse with their neighbours on both sides") {
  const Matrix<float> a = counting<float>({40, 50});
  const Matrix<float> b = counting<float>({7, 50});
  const Matrix<float> points = counting<float>({300, 3});
  CHECK(launches_of([&] { eval(mean(a, axis(1)), stddev(a, axis(1)), max(a, axis(1))); }) == 1);
  CHECK(launches_of([&] { eval(a * rsqrt(mean(a * a, axis(1), keep_dims) + 1e-6)); }) == 1);
  CHECK(launches_of([&] { eval(sum(a * a, axis(1)) / (norm(a, axis(1)) * norm(a + 1, axis(1)))); }) == 1);
  CHECK(launches_of([&] { eval(cumsum(softmax(a, axis(1)), axis(1)) * 2); }) == 1);
  CHECK(launches_of([&] { eval(softmax(a, axis(0))); }) == 1);
  CHECK(peak_bytes_of([&] { eval(sum(square(a(all, new_axis) - b), axis(2))); }) < 2048);

  const auto forces = [&] {
    auto d = points - points(all, new_axis);
    eval(sum(d * pow(rsqrt(sum(d * d, axis(2), keep_dims) + 0.01), 3), axis(1)));
  };
  CHECK(peak_bytes_of(forces) < 8192);
}

TEST_CASE("a row program over a few long rows takes at most three kernels") {
  const Matrix<float> a = eval(ones<float>({2, 70001}));
  Matrix<float> p = softmax(a, axis(1));
  CHECK(launches_of([&] { eval(p); }) <= 3);
  CHECK(p(1, 70000).item() == 1.F / 70001);
}

TEST_CASE("a scale and a bias fold into a matrix product, and transposes are not copied") {
  const Matrix<float> a = counting<float>({20, 30});
  const Vector<float> bias = counting<float>({30});
  Matrix<float> result = 2 * matmul(transpose(a), a(all, all)) + bias;
  CHECK(launches_of([&] { eval(result); }) == 1);
  CHECK(result(0, 1).item() == 2 * (900 * 2470 + 30 * 190) + 1);

  const Matrix<float> undefined = eval(full({20, 20}, NAN));
  CHECK(all_of(isnan(0 * matmul(undefined, undefined))).item());
}

TEST_CASE("a new size, scalar or slice start needs no new kernel") {
  const Vector<float> long_one = counting<float>({900});
  const auto work = [&](int size) { eval(counting<float>({size}) * size + long_one(range(size, 2 * size))); };
  work(100);
  CHECK(new_kernels_of([&] {
          for (const int size : {101, 128, 257, 449}) work(size);
        }) == 0);
}

TEST_CASE("with fusion off each operation has a kernel, and compare_fusion reports both forms") {
  const Vector<float> x = counting<float>({1000}) + 1;
  const FusionReport report = compare_fusion([&] { return tanh(x * x + 0.5F); });
  CHECK(report.fused.kernels == 1);
  CHECK(report.unfused.kernels == 3);
  CHECK(report.fused.bytes == 2 * 4000);
  CHECK(report.unfused.bytes == 6 * 4000);
  CHECK(report.max_difference == 0);
  CHECK(report.fused.seconds > 0);

  const Fusion off{false};
  CHECK(launches_of([&] { eval(tanh(x * x + 0.5F)); }) == 3);
  CHECK_REFUSED(ValueError, "without eval", compare_fusion([&] { return eval(x + 1); }));
}

TEST_CASE("names are shown, stay text, and are no part of a kernel") {
  const auto scaled = [](std::string_view name) { return named(counting<float>({9}), name) * 3; };
  CHECK(source(scaled("bias")).find("const float* bias_in") != std::string::npos);
  CHECK(explain(scaled("bias")).find("reads  bias: float32 {9}") != std::string::npos);
  eval(scaled("bias"));

  const std::string hostile = "*/ }\n#error \"no\" \\";
  for (const std::string& text : {source(scaled(hostile)), explain(scaled(hostile)), graphviz(scaled(hostile))}) {
    CHECK(text.find("#error") == std::string::npos);
    CHECK(text.find("error_no") != std::string::npos);
  }
  CHECK(new_kernels_of([&] { CHECK(scaled(hostile)(8).item() == 24); }) <= 1);  // for the one element
  CHECK(new_kernels_of([&] { eval(scaled(hostile)); }) == 0);
}

TEST_CASE("a named formula serves several uses, and keeps neither its value nor more memory than its operands") {
  const Vector<float> x = counting<float>({4096});
  const std::int64_t before = stats().bytes_in_use;
  auto twice = 2 * x;
  for (int turn = 1; turn <= 3; ++turn) {
    const Vector<float> pending = twice + turn;
    CHECK(max(twice * twice - twice).item() == 8190.F * 8190.F - 8190.F);
    CHECK(eval(pending - twice)(7).item() == turn);
  }
  CHECK(stats().bytes_in_use == before);

  const auto doubled_square = [](Vector<float> v) {
    auto square = std::move(v) * 3;
    return square + square;
  };
  Vector<float> input = counting<float>({4096});
  CHECK(peak_bytes_of([&] { CHECK(eval(doubled_square(std::move(input)))(5).item() == 30); }) == 0);
}
