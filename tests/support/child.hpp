#pragma once

// Tests of what a process does as a whole: with its environment, at its start and at its end.

#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.hpp"

/// A test case that runs only through `run_child`.
#define CHILD_CASE(name) TEST_CASE(name* doctest::skip())

struct Child : fusemat::ProcessResult {
  [[nodiscard]] bool says(std::string_view text) const { return output.find(text) != std::string::npos; }
  [[nodiscard]] bool passed() const { return status == 0 && says("1 passed"); }
};

/// Runs a CHILD_CASE in a new process. `environment` holds arguments of `env`: first `-uNAME`, then `NAME=value`.
inline Child run_child(const std::string& name, std::vector<std::string> environment = {}) {
  std::vector<std::string> command = std::move(environment);
  command.insert(command.begin(), "/usr/bin/env");
  command.insert(command.end(), {std::filesystem::read_symlink("/proc/self/exe"), "--no-skip", "--test-case=" + name});
  return {fusemat::run_process(std::move(command))};
}

/// Checks that the child passed, and that it printed `text`.
inline void check_child(const Child& child, std::string_view text = "") {
  INFO("expected \"", std::string(text), "\", and the child printed:\n", child.output);
  CHECK(child.passed());
  CHECK(child.says(text));
}

/// Checks that the child failed, and printed `text`.
inline void check_child_fails(const Child& child, std::string_view text) {
  INFO("expected \"", std::string(text), "\", and the child printed:\n", child.output);
  CHECK(child.status != 0);
  CHECK(child.says(text));
}
