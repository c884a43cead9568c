#include "cuda/mc/sessions.hpp"
#include "cuda/runtime/device_memory.hpp"
#include "host/mc/session_engine.hpp"

namespace kiln::mc {
namespace {

class GpuSessionEngine final : public SessionEngine {
 public:
  explicit GpuSessionEngine(const cuda::Device& device)
      : memory_(device.index), multiprocessors_(device.multiprocessors) {}

  Memory& memory() override { return memory_; }
  int least_sessions() const override { return 1024 * multiprocessors_; }

  void play(const SessionRules& rules, const SessionTable& table, DoubleWord base, int first_row,
            int count) override {
    launch_play(rules, table, base, first_row, count, memory_.stream());
  }

  void tally(const SessionTable& table, int rows, int tiers, const SessionTally& tally) override {
    launch_tally(table, rows, tiers, tally, memory_.stream());
  }

 private:
  cuda::DeviceMemory memory_;
  int multiprocessors_;
};

}  // namespace

std::unique_ptr<SessionEngine> make_gpu_session_engine(const cuda::Device& device) {
  return std::make_unique<GpuSessionEngine>(device);
}

}  // namespace kiln::mc
