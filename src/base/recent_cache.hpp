#pragma once

#include <list>
#include <memory>
#include <unordered_map>
#include <vector>

namespace fusemat {

/// Keeps the most recently used entries, up to a total weight. An entry owns the memory that its key refers to.
template <class Key, class Entry, class Hash, class Equal>
class RecentCache {
 public:
  using Pointer = std::shared_ptr<const Entry>;

  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  Pointer find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return {};
    items_.splice(items_.begin(), items_, found->second);
    return found->second->entry;
  }

  /// Returns what it evicts, so that the caller can free that outside its lock.
  [[nodiscard]] std::vector<Pointer> insert(const Key& key, Pointer entry, std::size_t weight) {
    std::vector<Pointer> evicted;
    if (index_.contains(key)) return evicted;
    while (!items_.empty() && weight_ + weight > capacity_) {
      evicted.push_back(items_.back().entry);
      index_.erase(items_.back().key);
      weight_ -= items_.back().weight;
      items_.pop_back();
    }
    std::list<Item> item{{key, std::move(entry), weight}};
    index_.emplace(key, item.begin());
    items_.splice(items_.begin(), item);
    weight_ += weight;
    return evicted;
  }

 private:
  struct Item {
    Key key;
    Pointer entry;
    std::size_t weight;
  };

  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Item> items_;  ///< most recently used first
  std::unordered_map<Key, typename std::list<Item>::iterator, Hash, Equal> index_;
};

}  // namespace fusemat
