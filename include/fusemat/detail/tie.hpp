#pragma once

namespace fusemat::detail {

/// One of two objects, each of which knows whether the other is still alive. A copy is tied to nothing.
class Tie {
 public:
  Tie() = default;
  explicit Tie(Tie* other) noexcept : other_(other) { other->other_ = this; }
  Tie(const Tie& /*unused*/) noexcept {}
  Tie& operator=(const Tie&) = delete;
  ~Tie() {
    if (holds()) other_->other_ = nullptr;
  }

  [[nodiscard]] bool holds() const { return other_ != nullptr; }

 private:
  mutable Tie* other_ = nullptr;  ///< mutable, because either end may lie in a const object
};

}  // namespace fusemat::detail
