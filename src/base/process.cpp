#include "base/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"
#include "fusemat/error.hpp"

namespace fusemat {
namespace {

/// Sets `errno` and gives -1 if it fails.
pid_t spawn(std::vector<std::string>& command, const FileDescriptor& output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = -1;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? child : -1;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command) {
  // Not a pipe, which a fork by another thread would hold open.
  const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  const pid_t child = output ? spawn(command, output) : -1;
  if (child < 0) throw IoError(fmt::format("cannot run '{}': {}", command[0], last_system_error()));

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  lseek(output.get(), 0, SEEK_SET);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), output.read_all().value_or("")};
}

}  // namespace fusemat
