// unique, its relatives and isin.

#include <cmath>
#include <cstdint>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("all NaNs are one value, and so are the zeros") {
  const Matrix<float> a{{3, NAN, 3}, {NAN, 0.F, -0.F}};
  const auto [values, counts] = unique_counts(a);
  Expect expect;
  expect(values, {0, 3, NAN});
  expect(counts, {2, 2, 2});
  expect(unique_inverse(a.span()).inverse, {{1, 2, 1}, {2, 0, 0}});
  expect(unique(cast<float16>(a(0))), {3, NAN});
}

TEST_CASE("unique of many, one and none") {
  const Vector<int> keys = tabulate<int>({10'000}, [](std::int64_t k) { return k * 37 % 100 - 50; });
  const auto [values, inverse] = unique_inverse(keys);
  Expect expect;
  expect(values, arange<int>(-50, 50));
  expect(values(inverse), keys);
  expect(unique_counts(keys).counts, full(100, std::int64_t{100}));
  expect(unique_counts(Scalar<bool>(true)).counts, {1});
  expect(unique(Vector<bool>{true, false, true}), {false, true});
  CHECK(unique_counts(zeros<float>({2, 0})).counts.to_vector().empty());
  CHECK(unique_inverse(zeros<float>({2, 0})).inverse.shape() == Shape<2>{2, 0});
}

TEST_CASE("isin compares as == does") {
  const Matrix<float> a{{1, 2.5, NAN}, {-0.F, 9, -7}};
  Expect expect;
  expect(isin(a, Vector<float>{NAN, 2.5, 0, 8}), {{false, true, false}, {true, false, false}});
  expect(isin(a, Matrix<int>{{9, 2}, {1, 1}}), {{true, false, false}, {false, true, false}});
  expect(isin(Vector<int>{-1, 255}, Vector<std::uint8_t>{255}), {false, true});
  expect(isin(a(0), Vector<float>{}), {false, false, false});
}
