#include "runtime/kernel_cache.hpp"

#include <algorithm>
#include <atomic>
#include <boost/container_hash/hash.hpp>
#include <future>
#include <mutex>

#include "base/fork.hpp"
#include "base/recent_cache.hpp"
#include "base/settings.hpp"
#include "jit/emit/emit.hpp"

namespace fusemat::runtime {
namespace {

constexpr std::size_t most_kernels = 1024;

struct Key {
  Device device;
  const jit::Kernel* kernel;

  friend bool operator==(const Key& a, const Key& b) { return a.device == b.device && *a.kernel == *b.kernel; }
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    std::size_t hash = 0;
    for (const jit::Axis& axis : key.kernel->axes) boost::hash_combine(hash, axis.tile());
    for (const jit::Instruction& instruction : key.kernel->instructions) {
      boost::hash_combine(hash, instruction.op);
      boost::hash_combine(hash, instruction.type);
      boost::hash_combine(hash, instruction.operands);
    }
    return hash;
  }
};

class KernelCache {
 public:
  static KernelCache& instance() {
    static auto* const immortal = new KernelCache;
    return *immortal;
  }

  std::shared_ptr<const LoadedKernel> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    return kernels_.find(key);
  }

  std::shared_ptr<const LoadedKernel> load(const Key& key) {
    const auto loaded = std::make_shared<const LoadedKernel>(
        LoadedKernel{key.device, *key.kernel, devices::backend(key.device).load(jit::emit(*key.kernel))});
    std::vector<std::shared_ptr<const LoadedKernel>> evicted;
    const std::lock_guard lock(mutex_);
    evicted = kernels_.insert({key.device, &loaded->kernel}, loaded, 1);
    return loaded;
  }

 private:
  KernelCache() { hold_across_fork(mutex_); }

  std::mutex mutex_;
  RecentCache<Key, LoadedKernel, KeyHash, std::equal_to<>> kernels_{most_kernels};
};

}  // namespace

std::vector<std::shared_ptr<const LoadedKernel>> load_kernels(Device device,
                                                              std::span<const jit::Kernel* const> kernels) {
  KernelCache& cache = KernelCache::instance();
  std::unordered_map<Key, std::shared_ptr<const LoadedKernel>, KeyHash> distinct;
  std::vector<decltype(distinct)::value_type*> missing;
  for (const jit::Kernel* kernel : kernels) {
    const auto [entry, is_new] = distinct.try_emplace({device, kernel});
    if (!is_new) continue;
    entry->second = cache.find(entry->first);
    if (!entry->second) missing.push_back(&*entry);
  }

  std::atomic<std::size_t> next = 0;
  const auto load_missing = [&] {
    for (std::size_t k = next++; k < missing.size(); k = next++) missing[k]->second = cache.load(missing[k]->first);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<std::size_t>(missing.size(), settings().threads)) {
    others.push_back(std::async(std::launch::async, load_missing));
  }
  load_missing();
  for (std::future<void>& other : others) other.get();

  std::vector<std::shared_ptr<const LoadedKernel>> loaded;
  loaded.reserve(kernels.size());
  for (const jit::Kernel* kernel : kernels) loaded.push_back(distinct.at({device, kernel}));
  return loaded;
}

}  // namespace fusemat::runtime
