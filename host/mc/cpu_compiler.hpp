#pragma once

#include <string>
#include <vector>

#include "cuda/runtime/compilation.hpp"
#include "cuda/runtime/shared_library.hpp"

namespace kiln::mc {

/// Of the widest vectors that this processor has.
int vector_bytes();

/// The system's C++ compiler (`$CXX`, or else c++), with its options for this processor.
std::vector<std::string> cpu_compiler_command();

/// Makes a shared library. No shell is involved.
Compilation compile_for_cpu(const std::string& source, std::vector<std::string> command);

/// Loads it from memory, which also works where the cache's file system forbids programs.
SharedLibrary load_for_cpu(const std::string& binary);

}  // namespace kiln::mc
