// That `explain` folds the kernels of a loop.

#include "inspect/repeats.hpp"

#include "support/counts.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

namespace {

bool has(const std::string& text, std::string_view piece) { return text.find(piece) != std::string::npos; }

std::string spelled(const std::vector<plan::Stretch>& stretches) {
  std::string text;
  for (const plan::Stretch& stretch : stretches) {
    text += stretch.body.empty() ? std::string(1, static_cast<char>(stretch.kind))
                                 : fmt::format("{}({})", stretch.times, spelled(stretch.body));
  }
  return text;
}

std::string folded(std::string_view letters) {
  return spelled(plan::fold_repeats(std::vector<int>(letters.begin(), letters.end())));
}

}  // namespace

TEST_CASE("repeats fold, also within each other, unless that hides next to nothing") {
  CHECK(folded("") == "");
  CHECK(folded("aaabcbc") == "aaabcbc");
  CHECK(folded("xaaaay") == "x4(a)y");
  CHECK(folded("xabcabcabcab") == "x3(abc)ab");
  CHECK(folded("aabaabaab") == "3(aab)");
  CHECK(folded("abababcabababcd") == "2(3(ab)c)d");
  CHECK(folded("aaaabaaaaab") == "4(a)b5(a)b");
}

TEST_CASE("explain folds the turns of a loop across evaluations, and counts them all") {
  const Vector<float> x = named(counting<float>({64}), "x");
  const std::string text = explain([&] {
    Vector<float> y = x;
    for (int turn = 0; turn < 200; ++turn) {
      const Scalar<float> largest = eval(max(y));
      y = eval(y / largest + turn);
    }
  });
  INFO(text);
  CHECK(text.starts_with("400 kernels on "));
  CHECK(
      has(text, ", reading 100.8 KiB and writing 50.8 KiB\n\nkernels 1 to 400: these 2, 200 times, reading 100.8 KiB"));
  CHECK(statements_in(text) == "out0 = max(x); out1 = x / out0 + scalar0");
  CHECK(has(text, "with   scalar0 = 0, 1, 2, ..., 199\n"));
  CHECK(has(text, "reads  x: float32 {64} (then out1, and so on)\n"));
}

TEST_CASE("explain says which kernel of a folded loop stored what a later one reads") {
  const std::string text = explain([] {
    Vector<float> y = counting<float>({64});
    for (int turn = 0; turn < 10; ++turn) y = eval(y + 1);
    return sum(y);
  });
  INFO(text);
  CHECK(has(text, "kernels 1 to 10: this one, 10 times"));
  CHECK(statements_in(text) == "out0 = in0 + 1; out2 = sum(out1)");
  CHECK(has(text, "\nkernel 11: "));
  CHECK(has(text, "reads  out1: float32 {64}, from kernel 10\n"));
}

TEST_CASE("a recurrence over rows is short to read, with the row as a symbol") {
  std::string text;
  const std::int64_t launches = launches_of([&] {
    text = explain([] {
      Matrix<float> y = counting<float>({1000, 64});
      for (int row = 1; row < 1000; ++row) y(row) = 0.5F * y(row - 1) + 1;
      return y;
    });
  });
  INFO(text);
  CHECK(launches >= 999);
  CHECK(text.starts_with(fmt::format("{} kernels on ", launches)));
  CHECK(std::ranges::count(text, '\n') < 100);
  CHECK(has(text, "(start0)"));
  CHECK(has(text, "start1 = 1, 2, 3, ..., 999\n"));
}

TEST_CASE("kernels that differ in an axis or a shape do not fold") {
  const Matrix<float> x = counting<float>({8, 8});
  CHECK_FALSE(has(explain([&] {
                    for (int rows = 2; rows < 8; ++rows) eval(x(range(0, rows)) + 1);
                  }),
                  " times"));
  CHECK(has(explain([&] {
              for (int turn = 0; turn < 8; ++turn) eval(cumsum(x, axis(turn % 2)));
            }),
            "these 2, 4 times"));
}
