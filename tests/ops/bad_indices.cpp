// What an array is worth after an IndexError.

#include "support/expect.hpp"

using fm::all, fm::axis, fm::range, fm::Vector;

TEST_CASE("once a bad index in a write is reported, the array holds the valid writes") {
  const fm::Fusion fusion{on_then_off()};
  Vector<float> a{1, 2, 3, 4};
  put(a, Vector<int>{1, 9}, 0);
  const Vector<float> doubled = eval(2 * a);
  CHECK_REFUSED(IndexError, "put", a.to_vector());
  CHECK(a(3).item() == 4);
  check(a, {1, 0, 3, 4});
  check(doubled, {2, 0, 6, 8});

  put_along_axis(a, Vector<int>{-5, 0}, Vector<float>{7, 8}, axis(0));
  CHECK_REFUSED(IndexError, "put_along_axis", sum(a).item());
  check(a, {8, 0, 3, 4});

  for (int turn = 0; turn < 3; ++turn) put(a, Vector<int>{turn, 4}, turn);
  CHECK_REFUSED(IndexError, "put", synchronize(a));
  a(3) = 3;
  check(a, {0, 1, 2, 3});
}

TEST_CASE_TEMPLATE("a scatter_add leaves out just the bad indices", T, int, float, double) {
  for (const std::int64_t extent : {4, 400}) {
    Vector<T> totals = fm::zeros<T>(extent);
    scatter_add(totals, where(fm::arange(40) % 4 == 0, 1000, fm::arange(40) % 4), 1);
    CHECK_REFUSED(IndexError, "scatter_add", totals(0).item());
    check(totals(range(0, 4)), {0, 10, 10, 10});
  }
}

TEST_CASE("an element that was never gathered has no value until the array is written") {
  const Vector<int> source{1, 2, 3};
  Vector<int> a = take(source, Vector<int>{2, 9});
  CHECK_REFUSED(IndexError, "take", a.to_vector());
  CHECK_REFUSED(IndexError, "take", sum(a).item());
  Vector<int> b = a;
  a(1) = 5;
  check(a, {3, 5});
  b(all) = 0;
  check(b, {0, 0});

  b(0) = take(source, Vector<int>{7})(0);
  b(1) = 1;
  CHECK_REFUSED(IndexError, "take", b.to_vector());
  CHECK(b(1).item() == 1);

  Vector<int> c = take(source, Vector<int>{2, 9});
  CHECK_REFUSED(IndexError, "take", c.to_vector());
  c.mutable_span() = 3;
  synchronize(source);
  check(c, {3, 3});
}

TEST_CASE("the report of one bad index does not hide another") {
  Vector<int> a{1, 2};
  Vector<int> b{3, 4};
  put(a, Vector<int>{2}, 0);
  scatter_add(b, Vector<int>{2}, 1);
  const Vector<int> both = eval(a + b);
  CHECK_REFUSED(IndexError, "put", a.to_vector());
  CHECK_REFUSED(IndexError, "scatter_add", both.to_vector());
  check(both, {4, 6});
}
