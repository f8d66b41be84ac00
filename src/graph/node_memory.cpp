// A loop makes and frees a window's worth of nodes at a time, which is more than malloc keeps at hand for a thread.

#include "graph/node.hpp"

namespace fusemat::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int most_spares = 0;  // reuse would hide a use after free
#else
constexpr int most_spares = 4096;
#endif

constexpr std::size_t cache_line = 64;
/// From here on a node has what every walk reads: the tag of its attribute, and three lines' worth with two extents.
constexpr std::size_t hot_offset = sizeof(Node::attribute) - 8;
/// Nodes start so far into a line that this part starts another.
constexpr std::size_t lead = (cache_line - hot_offset % cache_line) % cache_line;

/// It lies in the hot part of the memory of a node.
struct Spare {
  Spare* next;
};

void free_node(void* node) { ::operator delete(static_cast<std::byte*>(node) - lead, std::align_val_t{cache_line}); }

/// It stays usable after the thread's destructors have run, when it keeps nothing.
struct Spares {
  Spare* first = nullptr;
  int room = 0;

  void* take() { return reinterpret_cast<std::byte*>(std::exchange(first, first->next)) - hot_offset; }
};
constinit thread_local Spares spares;

struct Keeper {
  Keeper() { spares.room = most_spares; }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    while (spares.first != nullptr) free_node(spares.take());
    spares.room = 0;
  }
};

[[gnu::noinline]] void* fresh_memory(std::size_t bytes) {
  thread_local const Keeper keeper;
  return static_cast<std::byte*>(::operator new(lead + bytes, std::align_val_t{cache_line})) + lead;
}

}  // namespace

void* Node::operator new(std::size_t bytes) {
  Spares& own = spares;
  if (own.first == nullptr) return fresh_memory(bytes);
  ++own.room;
  void* const memory = own.take();
  if (own.first != nullptr) {  // taking `graph_mutex` waits for every store to a new node, so fetch the next one early
    auto* const hot = reinterpret_cast<std::byte*>(own.first);
    for (std::byte* line : {hot - hot_offset, hot, hot + cache_line, hot + 2 * cache_line}) __builtin_prefetch(line, 1);
  }
  return memory;
}

void Node::operator delete(void* memory) noexcept {
  Spares& own = spares;
  if (own.room == 0) return free_node(memory);
  --own.room;
  own.first = new (static_cast<std::byte*>(memory) + hot_offset) Spare{own.first};
}

}  // namespace fusemat::detail
