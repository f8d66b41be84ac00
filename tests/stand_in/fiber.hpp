#pragma once

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace stand_in {

/// A function with a stack of its own, which can pause.
class Fiber {
 public:
  template <class Body>
  void prepare(Body body) {
    fiber_ = {std::allocator_arg, ReusedStack{&stack_}, [this, body](boost::context::fiber&& caller) {
                caller_ = std::move(caller);
                arrive(nullptr, &caller_stack_);
                body();
                depart(nullptr, caller_stack_);
                return std::move(caller_);
              }};
  }

  /// Returns when the body pauses or ends.
  void resume() {
    void* frames = nullptr;
    depart(&frames, stack_);
    fiber_ = std::move(fiber_).resume();
    arrive(frames, nullptr);
  }

  /// Called by the body.
  void pause() {
    void* frames = nullptr;
    depart(&frames, caller_stack_);
    caller_ = std::move(caller_).resume();
    arrive(frames, &caller_stack_);
  }

 private:
  struct Stack {
    const void* bottom = nullptr;
    std::size_t bytes = 0;
  };

  /// Mapping a stack takes far longer than running a GPU thread.
  struct ReusedStack {
    static constexpr std::size_t bytes = std::size_t{512} << 10;
    static inline auto& spares = *new std::vector<boost::context::stack_context>;
    Stack* extent;

    [[nodiscard]] boost::context::stack_context allocate() const {
      if (spares.empty()) spares.push_back(boost::context::protected_fixedsize_stack(bytes).allocate());
      const boost::context::stack_context stack = spares.back();
      spares.pop_back();
      *extent = {static_cast<char*>(stack.sp) - stack.size, stack.size};
      return stack;
    }
    static void deallocate(const boost::context::stack_context& stack) { spares.push_back(stack); }
  };

#ifdef __SANITIZE_ADDRESS__
  static void depart(void** frames, Stack to) { __sanitizer_start_switch_fiber(frames, to.bottom, to.bytes); }
  static void arrive(void* frames, Stack* from) {
    __sanitizer_finish_switch_fiber(frames, from ? &from->bottom : nullptr, from ? &from->bytes : nullptr);
  }
#else
  static void depart(void** /*frames*/, Stack /*to*/) {}
  static void arrive(void* /*frames*/, Stack* /*from*/) {}
#endif

  boost::context::fiber fiber_, caller_;
  Stack stack_, caller_stack_;
};

}  // namespace stand_in
