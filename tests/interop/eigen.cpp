#include <fusemat/eigen.hpp>

#include "support/expect.hpp"

using fm::all, fm::as_eigen, fm::as_span, fm::none, fm::range;

namespace {

using ByRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class M, class T, int Rank>
constexpr bool gives = std::is_same_v<decltype(as_span(std::declval<M>())), const fm::Span<T, Rank>>;

static_assert(gives<Eigen::MatrixXf&, float, 2>);
static_assert(gives<const Eigen::MatrixXf&, const float, 2>);
static_assert(gives<Eigen::RowVector3d&, double, 1>);
static_assert(gives<Eigen::ArrayXXcd&, std::complex<double>, 2>);
static_assert(gives<Eigen::Map<const Eigen::VectorXi>, const int, 1>);
static_assert(gives<Eigen::Block<const Eigen::MatrixXf>, const float, 2>);
static_assert(gives<Eigen::Ref<Eigen::MatrixXf>&, float, 2>);

}  // namespace

TEST_CASE_TEMPLATE("a matrix and its parts are read and written in place", M, Eigen::MatrixXf, ByRows) {
  const fm::UseDevice host{fm::Device::cpu()};
  M m{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  CHECK(as_span(m).data() == m.data());
  check(as_span(std::as_const(m)), {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  check(as_span(m.block(1, 0, 2, 2)), {{4, 5}, {7, 8}});
  check(as_span(m.topRows(2).transpose()), {{1, 4}, {2, 5}, {3, 6}});
  check(as_span(m.row(1)), {4, 5, 6});
  check(as_span(m.col(1).tail(2)), {5, 8});
  check(as_span(m.diagonal()), {1, 5, 9});

  as_span(m.rightCols(2)) = as_span(m.leftCols(2));  // they overlap
  check(as_span(m), {{1, 1, 2}, {4, 4, 5}, {7, 7, 8}});
  CHECK(m(2, 1) == 7);

  M empty(0, 3);
  CHECK(as_span(empty).shape() == fm::Shape<2>{0, 3});
}

TEST_CASE("a map keeps both of its strides") {
  std::vector<float> memory{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const Eigen::Map<Eigen::MatrixXf, 0, Eigen::Stride<5, 2>> map(memory.data(), 3, 2);
  CHECK(as_span(map).to_vector() == std::vector<float>{0, 5, 2, 7, 4, 9});
}

TEST_CASE("a matrix goes to the current device and back") {
  Eigen::MatrixXf m{{1, 2, 3}, {4, 5, 6}};
  const fm::Matrix<float> there = to_device(as_span(m), fm::current_device());
  as_span(m) = to_device(there * 2, fm::Device::cpu());
  CHECK(m(0, 2) == 6);
  CHECK(m(1, 0) == 8);

  const Eigen::Map<const ByRows> map(there.span().data(), 2, 3);
  check(as_span(map.col(1), there.device()), {2, 5});
  if (there.device().is_cuda()) CHECK_REFUSED(DeviceError, "on cuda:0, not on cpu", as_eigen(there.span()));
}

TEST_CASE("Eigen reads and writes a span") {
  const fm::UseDevice host{fm::Device::cpu()};
  fm::Matrix<float> a{{1, 2, 3}, {4, 5, 6}};
  CHECK(as_eigen(a.span())(1, 0) == 4);
  CHECK(as_eigen(a.span()(all, 2)).sum() == 9);
  CHECK(as_eigen(a.span()(range(none, none, -1), range(0, 3, 2)))(0, 1) == 6);
  as_eigen(a.mutable_span()).col(1).setZero();
  check(a, {{1, 0, 3}, {4, 0, 6}});
}
