#pragma once

#include "devices/backend.hpp"

namespace costs {

/// Stands in for the CPU, with any target. It has no memory and compiles and runs nothing, but counts.
class DryDevice final : public fusemat::devices::Backend {
 public:
  static DryDevice& instance();

  /// Takes the target named `h100` or `cpu`. False for any other name.
  bool plan_for(std::string_view name);

  std::int64_t bytes_in_use = 0, peak_bytes = 0;

  [[nodiscard]] const fusemat::jit::Target& target() const override { return target_; }
  fusemat::detail::Buffer allocate(std::size_t bytes) override;
  void release_unused_memory() override {}
  std::byte* allocate_shared(std::size_t bytes) override { return shared_.emplace_back(bytes).data(); }
  std::uint32_t* counters() override { return nullptr; }
  void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void download(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  std::shared_ptr<const fusemat::devices::Program> load(const fusemat::jit::Source& /*source*/) override {
    return std::make_shared<fusemat::devices::Program>();
  }
  void launch(const fusemat::devices::Launch& /*launch*/) override {}
  void wait() override {}

 private:
  fusemat::jit::Target target_;
  std::uintptr_t next_address_ = 1 << 20;
  std::vector<std::vector<std::byte>> shared_;
};

}  // namespace costs
