#pragma once

#include <cstddef>

#include "cuda/runtime/memory.hpp"
#include "host/core/archive.hpp"

namespace kiln {

/// The memory of the CPU engines.
class HostMemory final : public Memory {
 public:
  Allocation allocate(std::size_t bytes) override;
  void clear(void* target, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  void wait() override {}
  const void* view(const void* source, std::size_t /*bytes*/) override { return source; }
};

/// Saves or restores bytes in any Memory, a piece at a time.
void archive_memory(Archive& archive, Memory& memory, void* data, std::size_t bytes);

}  // namespace kiln
