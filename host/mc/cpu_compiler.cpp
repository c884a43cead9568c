#include "host/mc/cpu_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <sstream>

#include "host/core/error.hpp"
#include "host/core/files.hpp"

namespace kiln::mc {
namespace {

/// A private folder that is removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder() : name_(std::filesystem::temp_directory_path() / "kiln-XXXXXX") {
    if (mkdtemp(name_.data()) == nullptr) fail("cannot make {}: {}", name_, std::strerror(errno));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(name_, ignored);
  }

  std::string operator/(const std::string& file) const { return name_ + "/" + file; }

 private:
  std::string name_;
};

void write_file(const Path& path, const std::string& text) {
  SystemFile(path, SystemFile::Mode::write).write(0, std::as_bytes(std::span(text)));
}

std::string read_file(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  std::string bytes(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

/// Returns the exit status. In a group of its own, the program outlives a signal that is meant to
/// stop the job at a checkpoint.
int run(std::vector<std::string> command, const std::string& log) {
  const auto pointers = [](std::vector<std::string>& words) {
    std::vector<char*> list(words.size() + 1);
    std::ranges::transform(words, list.begin(), [](std::string& word) { return word.data(); });
    return list;
  };
  // Its messages are read, so they must be in English.
  std::vector<std::string> environment{"LC_ALL=C"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LC_ALL=")) environment.emplace_back(*entry);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, &attributes,
                                 pointers(command).data(), pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("cannot run {}: {}. On the CPU a model needs a C++20 compiler; CXX can name one",
         command[0], std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) fail("{} was ended by signal {}", command[0], WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace

int vector_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

std::vector<std::string> cpu_compiler_command() {
  const char* named = std::getenv("CXX");
  std::istringstream words(named != nullptr ? named : "");
  std::vector<std::string> command{std::istream_iterator<std::string>(words), {}};
  if (command.empty()) command.emplace_back("c++");
  // The frame's limit keeps a model's local arrays from overflowing a thread's stack.
  command.insert(command.end(),
                 {"-std=c++20", "-O2", "-fpeel-loops", "-ftree-vectorize", "-fno-math-errno",
                  "-fno-trapping-math", "-ffp-contract=fast", "-fno-strict-aliasing",
                  "-fno-exceptions", "-fPIC", "-shared", "-pipe", "-Werror=return-type",
                  "-Werror=vla", "-Werror=frame-larger-than=4000000"});
  if (vector_bytes() == 64)
    command.insert(command.end(), {"-march=x86-64-v4", "-mprefer-vector-width=512"});
  if (vector_bytes() == 32) command.emplace_back("-march=x86-64-v3");
  return command;
}

Compilation compile_for_cpu(const std::string& source, std::vector<std::string> command) {
  const ScratchFolder folder;
  write_file(folder / "model.cpp", source);
  command.insert(command.end(), {folder / "model.cpp", "-o", folder / "model.so"});
  const int status = run(std::move(command), folder / "log");
  return {status == 0 ? read_file(folder / "model.so") : "", read_file(folder / "log")};
}

SharedLibrary load_for_cpu(const std::string& binary) {
  // It stays open, since the loader tells libraries apart by their paths.
  const int descriptor = memfd_create("kiln-model", MFD_CLOEXEC);
  if (descriptor < 0) fail("cannot load the model: {}", std::strerror(errno));
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  write_file(path, binary);
  return SharedLibrary({path});
}

}  // namespace kiln::mc
