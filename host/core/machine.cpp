#include "host/core/machine.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

/// What follows the separator on the first line that starts with `key`, or nothing.
std::string system_field(const char* file, std::string_view key, char separator) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) {
      return std::string(trim(line.substr(line.find(separator, key.size()) + 1)));
    }
  }
  return {};
}

/// The tightest limit that a control file sets on this process's cgroup or any above it. The file
/// holds "max", a number, or a quota and its period.
double cgroup_limit(const char* control) {
  double limit = std::numeric_limits<double>::infinity();
  for (std::filesystem::path group = system_field("/proc/self/cgroup", "0:", ':');;
       group = group.parent_path()) {
    std::ifstream stream("/sys/fs/cgroup" / group.relative_path() / control);
    double quota = 0;
    double period = 0;
    if (stream >> quota) limit = std::min(limit, stream >> period ? quota / period : quota);
    if (!group.has_relative_path()) return limit;
  }
}

std::atomic<int>& chosen_threads() {
  static std::atomic<int> threads = usable_cpus();
  return threads;
}

}  // namespace

int usable_cpus() {
  return static_cast<int>(
      std::min<double>(omp_get_max_threads(), std::ceil(cgroup_limit("cpu.max"))));
}

int thread_count() { return chosen_threads(); }

void set_thread_count(int threads) { chosen_threads() = threads; }

std::int64_t available_memory() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const double free = 1024 * std::stod(system_field("/proc/meminfo", "MemAvailable", ':'));
  return static_cast<std::int64_t>(
      std::min({free, cgroup_limit("memory.max"), static_cast<double>(address_space.rlim_cur)}));
}

std::int64_t resident_memory() {
  return 1024 * std::stoll(system_field("/proc/self/status", "VmRSS", ':'));
}

void require_memory(const std::string& kind, double needed, std::int64_t available) {
  if (needed <= static_cast<double>(available)) return;
  refuse("the job needs {} of {} memory ({:.0f} bytes), but only {} ({} bytes) is available",
         format_bytes(needed), kind, needed, format_bytes(static_cast<double>(available)),
         available);
}

std::string processor_name() {
  const std::string name = system_field("/proc/cpuinfo", "model name", ':');
  return name.empty() ? "CPU" : name;
}

}  // namespace kiln
