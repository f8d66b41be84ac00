// A loop makes and frees a window's worth of nodes at a time, which is more than malloc keeps at hand for a thread.

#include "graph/node.hpp"

namespace fusemat::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int most_spares = 0;  // reuse would hide a use after free
#else
constexpr int most_spares = 4096;
#endif

struct Spare {
  Spare* next;
};

// These stay usable after the thread's destructors have run, when they keep nothing.
constinit thread_local Spare* spares = nullptr;
constinit thread_local int room = 0;

void* take_spare() { return std::exchange(spares, spares->next); }

struct Keeper {
  Keeper() { room = most_spares; }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    while (spares != nullptr) ::operator delete(take_spare());
    room = 0;
  }
};

}  // namespace

void* Node::operator new(std::size_t bytes) {
  if (spares == nullptr) {
    thread_local const Keeper keeper;
    return ::operator new(bytes);
  }
  ++room;
  void* const memory = take_spare();
  if (spares != nullptr) {  // taking `graph_mutex` waits for every store to a new node, so fetch the next one early
    for (std::size_t offset = sizeof(Node::attribute) - 8; offset < sizeof(Node); offset += 64)
      __builtin_prefetch(reinterpret_cast<char*>(spares) + offset, 1);
  }
  return memory;
}

void Node::operator delete(void* memory) noexcept {
  if (room == 0) return ::operator delete(memory);
  --room;
  spares = new (memory) Spare{spares};
}

}  // namespace fusemat::detail
