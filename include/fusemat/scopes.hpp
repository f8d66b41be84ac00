#pragma once

// Settings for the operations that this thread writes, until the end of a scope.

#include <cstdint>
#include <optional>

namespace fusemat {
namespace detail {

/// Holds one of the thread's switches in a position, and puts it back afterwards.
class SwitchScope {
 public:
  SwitchScope(const SwitchScope&) = delete;
  SwitchScope& operator=(const SwitchScope&) = delete;

 protected:
  enum class Switch : std::uint8_t { Fuse, Fast, Check };

  SwitchScope(Switch which, bool on);
  ~SwitchScope();

 private:
  std::optional<bool>* position_;
  std::optional<bool> previous_;
};

}  // namespace detail

/// With `Fusion off{false};` each operation gets a kernel of its own.
class Fusion : detail::SwitchScope {
 public:
  [[nodiscard]] explicit Fusion(bool on) : SwitchScope(Switch::Fuse, on) {}
};

/// Trades exact rounding for speed: FMA, approximate functions and TF32.
class FastMath : detail::SwitchScope {
 public:
  [[nodiscard]] explicit FastMath(bool on = true) : SwitchScope(Switch::Fast, on) {}
};

/// Runs each operation at once, and throws FloatingPointError from the first that makes a NaN or an infinity.
class CheckFinite : detail::SwitchScope {
 public:
  [[nodiscard]] explicit CheckFinite(bool on = true) : SwitchScope(Switch::Check, on) {}
};

}  // namespace fusemat
