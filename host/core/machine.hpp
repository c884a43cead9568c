#pragma once

#include <cstdint>
#include <string>

// What this process may use of the machine.
namespace kiln {

/// The CPUs in the process's affinity mask, less what OMP_NUM_THREADS or a cgroup's quota
/// withholds.
int usable_cpus();

/// The threads that parallel loops run on.
int thread_count();
void set_thread_count(int threads);

/// The least of free memory, the cgroup's limit and the address-space limit.
std::int64_t available_memory();

/// What the process holds now.
std::int64_t resident_memory();

/// Refuses a job that needs more `kind` memory than there is.
void require_memory(const std::string& kind, double needed, std::int64_t available);

std::string processor_name();

}  // namespace kiln
