#include "host/wave/engine.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "host/wave/boxes.hpp"
#include "host/wave/propagator.hpp"
#include "host/wave/random_problem.hpp"
#include "host/wave/strategy.hpp"
#include "support/catch.hpp"

namespace kiln::wave {
namespace {

Settings settings_for(Medium medium) {
  Settings settings{.medium = std::move(medium), .wavelet = ricker_wavelet(15)};
  settings.timing.step = 0.9 * settings.medium.grid.stability_limit(settings.medium.model.highest);
  return settings;
}

/// Drives a field at some points, and samples it at others.
class Rig {
 public:
  Rig(const Settings& settings, const Backend& backend, bool two_steps)
      : settings_(settings),
        engine_(make_engine(backend, settings.medium.grid)),
        storage_(make_storage(settings.medium.grid, backend, two_steps)),
        propagator_(*engine_, settings, storage_, alone_) {}

  /// Returns [point, step], from after the first step.
  std::vector<std::vector<float>> run(const std::vector<GridPoint>& from, std::vector<Pulse> pulses,
                                      const std::vector<GridPoint>& to, const StepRange& steps) {
    const Sources sources{make_injection(settings_.medium, settings_.timing.step, storage_, from),
                          std::move(pulses)};
    const Buffer<GridPoint> receivers(engine_->memory(), to);
    const Buffer<float> samples(engine_->memory(), steps.count() * receivers.size());
    const Wavefield& field = propagator_.field();
    float* row = samples.data();
    propagator_.start(sources, steps.first);
    propagator_.run_to(steps.last, [&] {
      engine_->sample({receivers.data(), to.size()}, field.pressure(), field.layout(), row);
      row += to.size();
    });
    const std::vector<float> rows = download(samples);
    std::vector<std::vector<float>> recordings(to.size());
    for (std::size_t i = 0; i < rows.size(); ++i) recordings[i % to.size()].push_back(rows[i]);
    return recordings;
  }

  std::vector<float> every_node() {
    const SnapshotGrid all{settings_.medium.grid.padded_nodes()};
    const Buffer<float> values(engine_->memory(), all.size());
    engine_->accumulate(all, 1, propagator_.field().pressure(), storage_.field, values.data());
    return download(values);
  }

 private:
  static Storage make_storage(const Grid& grid, const Backend& backend, bool two_steps) {
    Storage storage(grid, backend.gpu.has_value());
    storage.two_steps = two_steps;
    return storage;
  }

  std::vector<float> download(const Buffer<float>& buffer) const {
    std::vector<float> values(buffer.size());
    engine_->memory().download(values.data(), buffer.data(), buffer.bytes());
    return values;
  }

  const Settings& settings_;
  Team alone_;
  std::unique_ptr<Engine> engine_;
  Storage storage_;
  Propagator propagator_;
};

std::vector<float> noise(std::mt19937& random, std::int64_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return values;
}

/// Every node after sources have fired for a while, and all samples on the way.
std::vector<float> propagate(unsigned seed, const PerAxis<int>& most_nodes, const Backend& backend,
                             bool two_steps) {
  std::mt19937 random(seed);
  const Settings settings = settings_for(random_medium(random, most_nodes));
  // One source leaves two-step passes running, and many far apart put them off until they end.
  const auto sources = random_points(settings.medium.grid, random, seed % 3 == 0 ? 12 : 1);
  std::vector<Pulse> pulses(sources.size());
  for (Pulse& pulse : pulses) pulse.values = noise(random, 15);

  Rig rig(settings, backend, two_steps);
  const auto recordings =
      rig.run(sources, pulses, random_points(settings.medium.grid, random, 12), {0, 90 + seed % 2});
  std::vector<float> values = rig.every_node();
  for (const auto& recording : recordings)
    values.insert(values.end(), recording.begin(), recording.end());
  return values;
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                               std::multiplies<double>());
}

/// F takes what sources inject to traces, through the stepping, the sampling and the time
/// correction. Then ⟨F a, r⟩ = ⟨a, Fᵀ r⟩, with Fᵀ made as gradients make it.
void check_dot_product(const Backend& backend) {
  constexpr int margin = point_radius;
  std::mt19937 random(GENERATE(range(0, 8)));
  Medium medium = random_medium(random, {30, 20, 20});
  while (std::ranges::min(medium.grid.nodes) <= 2 * margin)
    medium = random_medium(random, {30, 20, 20});
  const Settings settings = settings_for(std::move(medium));
  const auto sources = random_points(settings.medium.grid, random, 2, margin);
  const auto receivers = random_points(settings.medium.grid, random, 3, margin);

  constexpr double interval = 0.002;
  constexpr std::int64_t samples = 150;
  const TimeWarp warp(settings.timing.step, settings.wavelet.bandwidth, true);
  Fourier fourier;
  const PulseMaker maker = PulseMaker::for_source(warp, settings.wavelet, 0, 0.2);
  const std::vector<Pulse> pulses{maker.at(0.05, fourier), maker.at(0.13, fourier)};
  const StepRange steps = plan_steps(warp, pulses[0].first_step, interval * samples);

  Rig rig(settings, backend, false);
  double forward = 0;
  double forward_squares = 0;
  std::vector<Pulse> residuals;
  for (const auto& every_step : rig.run(sources, pulses, receivers, steps)) {
    std::vector<float> recording{0};
    for (std::size_t i = warp.stride(); i <= every_step.size(); i += warp.stride())
      recording.push_back(every_step[i - 1]);
    std::vector<float> trace(samples);
    TraceUnwarper(warp, steps, warp.stride(), interval)(recording, 1, trace, fourier);
    const std::vector<float> residual = noise(random, samples);
    forward += dot(trace, residual);
    forward_squares += dot(trace, trace);

    Pulse& pulse =
        residuals.emplace_back(Pulse{-steps.last, std::vector<float>(steps.count() + 1)});
    TraceUnwarper(warp, steps, 1, interval).transposed(residual, pulse.values, fourier);
    std::ranges::reverse(pulse.values);
  }

  double backward = 0;
  const auto adjoint = rig.run(receivers, residuals, sources, {-steps.last, -steps.first});
  for (std::size_t source = 0; source < sources.size(); ++source) {
    for (std::int64_t i = 0; i < steps.count(); ++i)
      backward += double{adjoint[source][i]} * pulses[source].at(steps.last - 1 - i);
  }
  // Against noise, the product's typical size is the traces' norm.
  CHECK(std::abs(forward - backward) < 1e-4 * std::sqrt(forward_squares));
}

}  // namespace

TEST_CASE("a shell and its hole hold each node once") {
  std::mt19937 random(GENERATE(range(0, 50)));
  NodeBox inner{};
  for (NodeRange& range : inner)
    range = {static_cast<int>(random() % 6) - 1, static_cast<int>(random() % 8) + 2};
  const NodeBox outer = box_of({7, 6, 8});
  std::vector<NodeBox> boxes = shell(outer, inner);
  REQUIRE(boxes.size() < max_boxes);
  boxes.push_back(intersection(outer, inner));
  std::int64_t nodes = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    nodes += volume(intersection(boxes[i], outer));
    for (std::size_t j = 0; j < i; ++j) CHECK(volume(intersection(boxes[i], boxes[j])) == 0);
  }
  CHECK(nodes == volume(outer));
}

TEST_CASE("the adjoint run is the transpose of the forward one") { check_dot_product({}); }

TEST_CASE("the adjoint run is the transpose of the forward one on the GPU", "[gpu]") {
  check_dot_product({cuda::describe_device(0)});
}

TEST_CASE("the GPU agrees with the CPU at every node", "[gpu]") {
  const unsigned seed = GENERATE(range(0, 40));
  const auto expected = propagate(seed, {150, 40, 70}, {}, false);
  const auto actual = propagate(seed, {150, 40, 70}, {cuda::describe_device(0)}, false);
  const auto size = [](float value) { return std::abs(value); };
  const float tolerance = 1e-4F * size(std::ranges::max(expected, {}, size));
  REQUIRE(tolerance > 0);
  CHECK(std::ranges::equal(expected, actual,
                           [&](float a, float b) { return std::abs(a - b) <= tolerance; }));
}

TEST_CASE("two steps in a pass give the bits of single steps", "[gpu]") {
  const Backend backend{cuda::describe_device(0)};
  if (!can_take_two_steps(*backend.gpu)) {
    WARN("this GPU takes only single steps");
    return;
  }
  const unsigned seed = GENERATE(range(0, 60));
  CAPTURE(seed);
  const bool same = propagate(seed, {300, 90, 90}, backend, true) ==
                    propagate(seed, {300, 90, 90}, backend, false);
  CHECK(same);
}

TEST_CASE("a point's weights interpolate a wave of five nodes, wherever it is in a cell") {
  const Grid grid{.nodes = {64, 1, 1}, .spacing = {10, 10, 10}, .width = 4};
  constexpr double wavenumber = 1.25;
  for (int tenths = 300; tenths <= 320; ++tenths) {
    const GridPoint point = locate(grid, {static_cast<double>(tenths), 0, 0});
    double value = 0;
    for (int i = 0; i < point_width; ++i)
      value += point.weights[0][i] * std::sin(wavenumber * (point.corner[0] + i - grid.width));
    CHECK(std::abs(value - std::sin(wavenumber * tenths / 10)) < 2e-3);
  }
}

}  // namespace kiln::wave
