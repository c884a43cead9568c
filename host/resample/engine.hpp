#pragma once

#include <memory>
#include <span>

#include "cuda/maths/resample_filters.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/run/backend.hpp"

namespace kiln::resample {

/// How an engine wants its tables.
struct TableLayout {
  int tile_rows;  ///< That it computes at once.
  int tile_columns;
  int span_step;  ///< A bank's span and split are multiples of this.
  int alignment;  ///< See Bank.
  /// The interpolator's table is [power][tap][segment], and not [segment][power][tap].
  bool segments_last;
  bool spectra;  ///< It computes stages that have frames through Fourier transforms.
};

/// The sums of resample_filters.hpp, on blocks and tables in its own memory. One thread uses it at
/// a time.
template <class Real>
class Engine {
 public:
  virtual ~Engine() = default;

  virtual TableLayout layout() const = 0;
  /// Also makes the engine's device that of the calling thread.
  virtual Memory& memory() = 0;
  /// The samples as the engine can read them, until the next call. They must not change meanwhile.
  virtual const Real* send(std::span<const Real> samples) = 0;

  virtual void filter(const Bank<Real>& bank, Block<const Real> input, Block<Real> output) = 0;
  /// The input holds every tap of every position.
  virtual void interpolate(const Real* table, const Positions& positions, Block<const Real> input,
                           Block<Real> output) = 0;
  virtual void sum_sinc(const LongSinc<Real>& sinc, const Positions& positions,
                        Block<const Real> input, Block<Real> output) = 0;

  virtual void start_timing() = 0;
  /// Waits for the sums asked for since start_timing(), and returns the seconds that they took.
  virtual double finish() = 0;
};

/// The bytes in the processor's widest vector: 16, 32 or 64.
int widest_vector();

template <class Real>
std::unique_ptr<Engine<Real>> make_cpu_engine(int vector_bytes = widest_vector());
template <class Real>
std::unique_ptr<Engine<Real>> make_gpu_engine(int device);

template <class Real>
std::unique_ptr<Engine<Real>> make_engine([[maybe_unused]] const Backend& backend) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_engine<Real>(backend.gpu->index);
#endif
  return make_cpu_engine<Real>();
}

}  // namespace kiln::resample
