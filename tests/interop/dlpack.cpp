#include <boost/hana/for_each.hpp>
#include <functional>
#include <fusemat/dlpack.hpp>

#include "support/driver.hpp"
#include "support/expect.hpp"

using fm::from_dlpack, fm::to_dlpack;

#ifdef DLPACK_MAJOR_VERSION
#define MANAGED_TENSORS DLManagedTensor, DLManagedTensorVersioned
#else
#define MANAGED_TENSORS DLManagedTensor
#endif

namespace {

/// Another library's 2 x 3 tensor of 0, 1, ..., with more elements after it, on the current device.
template <class M = DLManagedTensor>
struct Producer {
  Producer() {
    const fm::Device device = memory.device();
    tensor.data = const_cast<float*>(memory.span().data());
    tensor.device = {device.is_cuda() ? kDLCUDA : kDLCPU, device.index};
    tensor.ndim = 2;
    tensor.dtype = {kDLFloat, 32, 1};
    tensor.shape = shape.data();
    managed.manager_ctx = this;
    managed.deleter = [](M* self) {
      auto& producer = *static_cast<Producer*>(self->manager_ctx);
      ++producer.releases;
      if (producer.on_release) producer.on_release();
    };
    if constexpr (requires { managed.version; }) managed.version = {1, 0};
  }

  fm::Vector<float> memory = counting<float>({200});
  fm::Shape<2> shape{2, 3};
  M managed{};
  DLTensor& tensor = managed.dl_tensor;
  int releases = 0;
  std::function<void()> on_release;
};

}  // namespace

TEST_CASE_TEMPLATE("an import shares the memory, and releases it after its last reader", M, MANAGED_TENSORS) {
  Producer<M> producer;
  fm::Matrix<float> pending;
  {
    const auto a = from_dlpack<float, 2>(&producer.managed, fm::current_device());
    CHECK(a.span().data() == producer.tensor.data);
    pending = a + 1;
  }
  CHECK(producer.releases == 0);
  check(pending, {{1, 2, 3}, {4, 5, 6}});
  CHECK(producer.releases == 1);
}

TEST_CASE("the producer may reuse its memory as soon as it is released") {
  Producer producer;
  const bool host_reaches_it = !on_gpu() || on_stand_in();
  if (host_reaches_it) producer.on_release = [&] { std::fill_n(static_cast<float*>(producer.tensor.data), 6, -1); };
  fm::synchronize();
  const fm::Matrix<float> result = eval(from_dlpack<float, 2>(&producer.managed) + 1);
  CHECK(producer.releases == 1);
  check(result, {{1, 2, 3}, {4, 5, 6}});
}

TEST_CASE("strides and offsets") {
  Producer producer;
  fm::Shape<2> strides{};
  producer.tensor.strides = strides.data();
  const auto import = [&](fm::Shape<2> steps, std::size_t first) {
    strides = steps;
    producer.tensor.byte_offset = first * sizeof(float);
    return from_dlpack<float, 2>(&producer.managed);
  };
  check(import({1, 2}, 0), {{0, 2, 4}, {1, 3, 5}});
  check(import({0, -2}, 5), {{5, 3, 1}, {5, 3, 1}});
  producer.shape = {2, 64};
  check(import({64, 1}, 1) + 1, tabulate<float>({2, 64}, [](auto k) { return k + 2; }));  // too odd for wide loads
  producer.shape = {0, 3};
  producer.tensor.data = nullptr;
  CHECK(import({99, 99}, 0).shape() == fm::Shape<2>{0, 3});
  CHECK(producer.releases == 4);
}

TEST_CASE("an import is never written, but a span of a tensor is") {
  Producer producer;
  auto a = from_dlpack<float, 2>(&producer.managed);
  SUBCASE("whole") { a += 1; }
  SUBCASE("in part") { a(0, 0) = 1; }
  SUBCASE("through its span") { a.mutable_span() = 1; }
  CHECK(eval(a)(0, 0).item() == 1);
  CHECK(producer.memory(0).item() == 0);

  fm::as_span<float, 2>(producer.tensor) += 1;
  CHECK(producer.memory(0).item() == 1);
  CHECK_REFUSED(ValueError, "as_span: the tensor holds float32, not int32", fm::as_span<const int, 2>(producer.tensor));
}

TEST_CASE_TEMPLATE("a tensor that is refused is released once", M, MANAGED_TENSORS) {
  Producer<M> producer;
  DLTensor& tensor = producer.tensor;
  const auto import = [&] { return from_dlpack<float, 2>(&producer.managed); };
  SUBCASE("type") {
    CHECK_REFUSED(ValueError, "holds float32, not float64", from_dlpack<double, 2>(&producer.managed));
  }
  SUBCASE("lanes") {
    tensor.dtype.lanes = 4;
    CHECK_REFUSED(ValueError, "holds DLPack type 2 (bits: 32, lanes: 4), not float32", import());
  }
  SUBCASE("rank") { CHECK_REFUSED(ShapeError, "has rank 2, not 1", from_dlpack<float, 1>(&producer.managed)); }
  SUBCASE("another device") {
    tensor.device = {kDLCPU, 0};
    CHECK_REFUSED(DeviceError, "is on cpu, not on cuda:1",
                  from_dlpack<float, 2>(&producer.managed, fm::Device::cuda(1)));
  }
  SUBCASE("a foreign device") {
    tensor.device = {kDLOpenCL, 0};
    CHECK_REFUSED(DeviceError, "is on a device of DLPack type 4, not on cpu or cuda", import());
  }
  SUBCASE("a missing device") {
    tensor.device = {kDLCUDA, 99};
    CHECK_REFUSED(DeviceError, "there is no cuda:99", import());
  }
  SUBCASE("a negative extent") {
    producer.shape = {2, -3};
    CHECK_REFUSED(ShapeError, "{2, -3}", import());
  }
  SUBCASE("no shape") {
    tensor.shape = nullptr;
    CHECK_REFUSED(ValueError, "shape is null", import());
  }
  SUBCASE("no data") {
    tensor.data = nullptr;
    CHECK_REFUSED(ValueError, "from_dlpack: the pointer is null", import());
  }
  SUBCASE("misaligned") {
    tensor.byte_offset = 2;
    CHECK_REFUSED(ValueError, "not aligned", import());
  }
  if constexpr (requires { producer.managed.version; }) {
    SUBCASE("a later major version") {
      producer.managed.version.major = 2;
      CHECK_REFUSED(ValueError, "of DLPack 2, not 1", import());
    }
  }
  CHECK(producer.releases == 1);
}

TEST_CASE("a tensor may have no deleter, but may not be null") {
  Producer producer;
  producer.managed.deleter = nullptr;
  CHECK(from_dlpack<float, 2>(&producer.managed)(1, 2).item() == 5);
  CHECK_REFUSED(ValueError, "is null", from_dlpack<float, 2>(static_cast<DLManagedTensor*>(nullptr)));
}

TEST_CASE_TEMPLATE("an export keeps its value and its memory until it is released", M, MANAGED_TENSORS) {
  const auto before = fm::stats().bytes_in_use;
  M* exported = nullptr;
  {
    fm::Matrix<float> a = counting<float>({2, 3});
    exported = to_dlpack<M>(a);
    CHECK(exported->dl_tensor.data == a.span().data());
    SUBCASE("whole") { a += 1; }
    SUBCASE("in part") { a(0, 0) = 1; }
    SUBCASE("through its span") { a.mutable_span() = 1; }
    CHECK(eval(a)(0, 0).item() == 1);
  }
  const DLTensor& tensor = exported->dl_tensor;
  CHECK(tensor.device.device_type == (fm::current_device().is_cuda() ? kDLCUDA : kDLCPU));
  CHECK(fm::Shape<4>{tensor.shape[0], tensor.shape[1], tensor.strides[0], tensor.strides[1]} ==
        fm::Shape<4>{2, 3, 3, 1});
  if constexpr (requires { exported->flags; }) CHECK(exported->flags == 1);
  CHECK(fm::as_span<const float, 2>(tensor).to_vector() == std::vector<float>{0, 1, 2, 3, 4, 5});
  CHECK(fm::stats().bytes_in_use > before);
  exported->deleter(exported);
  CHECK(fm::stats().bytes_in_use == before);
}

TEST_CASE("formulas, views, spans, scalars and empty arrays go out and come back") {
  const fm::Matrix<float> a = counting<float>({2, 3});
  check(from_dlpack<float, 2>(to_dlpack(transpose(a))), {{0, 3}, {1, 4}, {2, 5}});
  check(from_dlpack<float, 2>(to_dlpack(a.span() + 1)), {{1, 2, 3}, {4, 5, 6}});
  CHECK(from_dlpack<float, 0>(to_dlpack(fm::Scalar<float>(7))).item() == 7);
  CHECK(from_dlpack<float, 2>(to_dlpack(fm::Matrix<float>())).size() == 0);
  CHECK_REFUSED(IndexError, "take", to_dlpack(take(a, fm::Vector<int>{6})));
}

TEST_CASE("each element type has DLPack's code for it") {
  std::string codes;
  boost::hana::for_each(fm::detail::element_types, [&](auto type) {
    const DLDataType code = fm::detail::dlpack::encode(fm::detail::dtype_of<typename decltype(type)::type>);
    codes += fmt::format("{}:{} ", code.code, code.bits);
  });
  CHECK(codes == "6:8 0:8 0:16 0:32 0:64 1:8 1:16 1:32 1:64 2:16 4:16 2:32 2:64 5:64 5:128 ");
}
