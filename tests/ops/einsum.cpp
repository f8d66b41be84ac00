// `einsum` and `tensordot`.

#include "support/counts.hpp"
#include "support/plain.hpp"

using namespace fusemat;

TEST_CASE("einsum of one operand gives NumPy's results") {
  const Matrix<int> m{{1, 2}, {3, 4}};
  const auto cube = counting<int>({2, 3, 2});
  Expect expect;
  expect(einsum<"ij">(m), m);
  expect(einsum<"ji">(m), {{1, 3}, {2, 4}});
  expect(einsum<"aB">(m), {{1, 3}, {2, 4}});
  expect(einsum<"ii">(m), 5);
  expect(einsum<"ii->i">(m), {1, 4});
  expect(einsum<" i j -> j ">(m), {4, 6});
  expect(einsum<"ij->">(m), 10);
  expect(einsum<"iji->ji">(cube), {{0, 7}, {2, 9}, {4, 11}});
  expect(einsum<"i...i">(cube), {7, 11, 15});
  expect(einsum<"i...->...">(cube), {{6, 8}, {10, 12}, {14, 16}});
  expect(einsum<"">(Scalar<int>(3)), 3);
}

TEST_CASE("einsum of several gives NumPy's results") {
  const fm::Fusion fusion{on_then_off()};
  const Matrix<int> m{{1, 2}, {3, 4}};
  const Vector<int> v{1, 10};
  Expect expect;
  expect(einsum<"ij,jk">(m, m), {{7, 10}, {15, 22}});
  expect(einsum<"ij,jk->ki">(m, m), {{7, 15}, {10, 22}});
  expect(einsum<"ij,ij->ij">(m, m), {{1, 4}, {9, 16}});
  expect(einsum<"ij,ji">(m, m), 29);
  expect(einsum<"i,j">(v, v), {{1, 10}, {10, 100}});
  expect(einsum<"i,ij,j">(v, m, v), 451);
  expect(einsum<"ii,jk->j">(m, m), {15, 35});
  expect(einsum<",i->i">(Scalar<int>(2), v), {2, 20});
  expect(einsum<"i,i,i">(v, v, v), 1001);
}

TEST_CASE("axes of extent 1 broadcast, as do those of an ellipsis") {
  const Matrix<int> m{{1, 2}, {3, 4}};
  const auto a = eighths<float>({3, 1, 4, 5});
  const auto b = eighths<float>({2, 5, 6}, 1);
  Expect expect;
  expect(einsum<"ij,jk->ik">(m, Matrix<int>{{1, 10}}), {{3, 30}, {7, 70}});
  expect(einsum<"ij,ik->ijk">(Matrix<int>{{1, 2}}, Matrix<int>{{3}}), {{{3}, {6}}});
  expect.near(einsum<"...ij,...jk">(a, b), matmul(a, b));
  expect.near(einsum<"...ij,...jk->i...k">(a, b), transpose(matmul(a, b), axes(2, 0, 1, 3)));
}

TEST_CASE_TEMPLATE("contractions equal plain sums", T, float, bfloat16) {
  const auto queries = eighths<T>({2, 19, 3, 8});
  const auto keys = eighths<T>({2, 23, 3, 8}, 1);
  const auto weights = eighths<T>({8, 21, 3}, 2);
  const Plain q(queries), k(keys);
  const Plain w(weights);
  const auto score = [&](const Shape<4>& at) {
    double total = 0;
    for (int d = 0; d < 8; ++d) total += q({at[0], at[2], at[1], d}) * k({at[0], at[3], at[1], d});
    return total;
  };
  const auto projection = [&](const Shape<3>& at) {
    double total = 0;
    for_each_index<2>({3, 8}, [&](auto hd) { total += q({at[0], at[1], hd[0], hd[1]}) * w({hd[1], at[2], hd[0]}); });
    return total;
  };
  const auto projected = by_index<float, 3>({2, 19, 21}, projection);
  Expect expect;
  expect.near(einsum<"bihd,bjhd->bhij">(queries, keys), by_index<float, 4>({2, 3, 19, 23}, score));
  expect.near(einsum<"bihd,doh->bio">(queries, weights), projected);
  expect.near(tensordot(queries, weights, axes(2, -1), axes(2, 0)), projected);
}

TEST_CASE("einsum multiplies in the cheapest order") {
  constexpr std::int64_t n = 2000;
  const auto tall = eighths<double>({n, 3});
  const auto wide = eighths<double>({3, n}, 1);
  CHECK(explain(einsum<"ij,jk,kl->il">(tall, wide, tall)) == explain(matmul(tall, matmul(wide, tall))));
  CHECK(explain(einsum<"ij,jk,kl->il">(wide, tall, wide)) == explain(matmul(matmul(wide, tall), wide)));
  Expect{}.near(einsum<"ij,jk,kl->il">(tall, wide, tall), matmul(tall, matmul(wide, tall)));
}

TEST_CASE("a result that is asked for transposed is computed so") {
  const auto a = eighths<float>({40, 30});
  const auto b = eighths<float>({30, 50}, 1);
  CHECK(launches_of([&] { eval(einsum<"ij,jk->ki">(a, b)); }) == 1);
}

TEST_CASE("contractions take any type, spans and empty axes") {
  using Z = std::complex<float>;
  const Matrix<bool> links{{false, true}, {true, true}};
  const Vector<std::int8_t> bytes{100, 100};
  const Vector<float> v{1, 2};
  Expect expect;
  expect(einsum<"ij,jk">(links, !links), {{false, false}, {true, false}});
  expect(einsum<"ij->i">(!links), {true, false});
  expect(einsum<"i->">(bytes), std::int8_t{-56});
  expect(einsum<"i,j->j">(bytes, Vector<int>{1, 2}), {200, 400});
  expect(einsum<"i">(Vector<float16>{1, 2}), v);
  expect.near(einsum<"i,i">(Vector<Z>{Z(0, 1), Z(2, 0)}, v.span()), Z(4, 1));
  expect(einsum<"ij,jk">(zeros<float>({2, 0}), zeros<float>({0, 1})), {{0}, {0}});
  expect(einsum<"ij,k->k">(zeros<float>({1, 0}), v / 0), {0, 0});
  expect(einsum<"ij,j">(zeros<float>({0, 2}), v), Vector<float>{});
  expect(tensordot(v, v + 1, axes(), axes()), {{2, 3}, {4, 6}});
  expect(tensordot(v, v, axis(0), axis(0)), 5);
}

TEST_CASE("contractions that do not fit are refused") {
  const auto m = zeros<float>({2, 3});
  CHECK_REFUSED(ShapeError, "einsum: the shapes {2, 3} and {4, 5} differ along j",
                einsum<"ij,k,jk">(m, zeros<float>(5), zeros<float>({4, 5})));
  CHECK_REFUSED(ShapeError, "einsum: the shapes {2, 3} and {4, 3} differ along ...",
                einsum<"...i,...i">(m, zeros<float>({4, 3})));
  CHECK_REFUSED(ShapeError, "einsum: the axes i of the shape {1, 3} differ", einsum<"ii">(zeros<float>({1, 3})));
  CHECK_REFUSED(ShapeError, "tensordot: axis 1 of the shape {2, 3} and axis 0 of the shape {1, 3} differ",
                tensordot(m, zeros<float>({1, 3}), axis(1), axis(0)));
  CHECK_REFUSED(ShapeError, "tensordot: axis 0 of the shape {2, 3} is repeated",
                tensordot(m, m, axes(0, 0), axes(0, 1)));
}
