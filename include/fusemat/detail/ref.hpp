#pragma once

#include <atomic>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "fusemat/detail/dims.hpp"
#include "fusemat/detail/dtype.hpp"
#include "fusemat/device.hpp"

namespace fusemat::detail {

/// What the front end may see of a graph node. Only the counts ever change.
struct NodeInfo {
  explicit NodeInfo(DType type) : type(type) {}
  mutable std::atomic<std::uint32_t> owners{1};  ///< every `Ref`, those inside handles too
  mutable std::atomic<std::int32_t> handles{0};  ///< users' arrays
  DType type;
  bool borrows = false;          ///< reads a span, so it is computed afresh by every evaluation
  std::uint8_t loop_depth = 0;   ///< if not 0, it changes with the turns of that many loops, and has no one value
  std::optional<Device> device;  ///< none for scalars and generated values, which follow their neighbours
  Dims shape;
};

void destroy(const NodeInfo* info) noexcept;

/// A shared reference to a node.
class Ref {
 public:
  Ref() = default;
  /// Takes over one count of `node->owners`.
  explicit Ref(const NodeInfo* node) noexcept : node_(node) {}
  Ref(const Ref& other) noexcept : node_(other.node_) {
    if (node_ != nullptr) node_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(Ref&& other) noexcept : node_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Ref() {
    if (node_ != nullptr && node_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(node_);
  }

  explicit operator bool() const noexcept { return node_ != nullptr; }
  const NodeInfo* operator->() const noexcept { return node_; }
  [[nodiscard]] const NodeInfo* get() const noexcept { return node_; }
  [[nodiscard]] const NodeInfo* release() noexcept { return std::exchange(node_, nullptr); }

 private:
  const NodeInfo* node_ = nullptr;
};

/// The reference that a user's array holds. Handles tell the planner which values someone may still ask for.
class Handle {
 public:
  Handle() = default;
  /// Runs pending work if it has passed its budget, and so may throw.
  explicit Handle(Ref node);
  /// Leaves pending work to the next, for a node that is on a device.
  Handle(Ref node, std::nothrow_t /*unused*/) noexcept : node_(std::move(node)) { count(1); }
  Handle(const Handle& other) noexcept : node_(other.node_) { count(1); }
  Handle(Handle&& other) noexcept = default;
  Handle& operator=(Handle other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Handle() { (void)take(); }

  [[nodiscard]] const Ref& ref() const noexcept { return node_; }

  /// Empties the handle, keeping its node as a plain reference.
  [[nodiscard]] Ref take() noexcept {
    count(-1);
    return std::move(node_);
  }

 private:
  /// Most handles are the sole owner of a temporary, and can spare the atomic update.
  void count(int change) const noexcept {
    if (!node_) return;
    if (node_->owners.load(std::memory_order_acquire) == 1) {
      node_->handles.store(change > 0 ? 1 : 0, std::memory_order_relaxed);
    } else {
      node_->handles.fetch_add(change, std::memory_order_relaxed);
    }
  }

  Ref node_;
};

}  // namespace fusemat::detail
