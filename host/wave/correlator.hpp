#pragma once

#include <vector>

#include "host/run/sink.hpp"
#include "host/wave/settings.hpp"
#include "host/wave/wavefield.hpp"

namespace kiln::wave {

/// Sums the products of a forward and an adjoint field over one shot, on the engine.
class Correlator {
 public:
  Correlator(Engine& engine, const Settings& settings, const Storage& storage);

  static double engine_bytes(const Settings& settings, const Storage& storage);
  /// What it takes to hand a shot's sums over, and the sink's totals.
  static double host_bytes(const Settings& settings, const Storage& storage);

  void clear();
  /// Call this after every step of the adjoint field, with the forward sample if there is one.
  void add(const Wavefield& adjoint, const float* forward);

  /// Adds the shot to the totals. The scales turn the engine's values into real ones, and each
  /// sample stands for `stride` steps.
  void write(Sink& sink, double forward_scale, double adjoint_scale, int stride) const;

  void state(Archive& archive);

 private:
  LargeVector<float> download(const Buffer<float>& sums) const;
  LargeVector<double> gradient(double scale) const;
  LargeVector<double> on_model(const Buffer<float>& sums, double scale) const;

  Engine& engine_;
  const Settings& settings_;
  Storage storage_;
  std::vector<Buffer<float>>
      buffers_;  ///< The sum; then the illumination, or the layers' memories.
  Correlation correlation_;
  std::vector<NodeBox> layers_;  ///< Where memories advance at every step.
};

}  // namespace kiln::wave
