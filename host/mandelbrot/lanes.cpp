#include "host/mandelbrot/lanes.hpp"

#include <array>

#include "host/core/parallel.hpp"

namespace kiln::mandelbrot {
namespace {

/// Several vectors, to hide the latency of a step.
constexpr int lane_count = 32;

template <class T>
using PerLane = std::array<T, lane_count>;

/// Orbits side by side. A lane whose orbit ends takes the next point, so none waits for the
/// slowest.
template <class Method>
class Lanes {
 public:
  Lanes(const Method& method, unsigned limit, std::span<const Complex> points,
        std::span<Escape> escapes)
      : method_(method), limit_(limit), points_(points), escapes_(escapes) {}

  void run() {
    int busy = 0;
    while (busy < lane_count && fill(busy)) ++busy;
    while (busy > 0) {
      step_batch();
      for (int lane = 0; lane < lane_count; ++lane) {
        if (targets_[lane] != nullptr && !goes_on(lane) && !fill(lane)) --busy;
      }
    }
  }

 private:
  /// An orbit that escapes stands still for the rest of the batch.
  void step_batch() {
    const Method method = method_;
    steps_.fill(0);
    for (int step = 0; step < Method::batch; ++step) {
      KILN_INDEPENDENT
      for (int lane = 0; lane < lane_count; ++lane) {
        const Phase now{{re_[lane], im_[lane]}, static_cast<int>(index_[lane])};
        const bool stays = has_escaped(method.position(now));
        Phase next = now;
        method.step(next, {c_re_[lane], c_im_[lane]});
        re_[lane] = stays ? now.z.re : next.z.re;
        im_[lane] = stays ? now.z.im : next.z.im;
        index_[lane] = stays ? now.index : next.index;
        steps_[lane] += stays ? 0 : 1;
      }
    }
  }

  bool goes_on(int lane) {
    Orbit& orbit = orbits_[lane];
    orbit.now = {{re_[lane], im_[lane]}, static_cast<int>(index_[lane])};
    orbit.count += steps_[lane];
    return load(lane);
  }

  /// Reviews the lane's orbit, and readies the lane if the orbit has not ended.
  bool load(int lane) {
    Orbit& orbit = orbits_[lane];
    if (review(method_, limit_, orbit, *targets_[lane])) return false;
    re_[lane] = orbit.now.z.re;
    im_[lane] = orbit.now.z.im;
    index_[lane] = orbit.now.index;
    return true;
  }

  bool fill(int lane) {
    while (next_ < points_.size()) {
      const Orbit& orbit = orbits_[lane] = method_.start(points_[next_]);
      targets_[lane] = &escapes_[next_++];
      *targets_[lane] = {Escape::inside};
      c_re_[lane] = orbit.c.re;
      c_im_[lane] = orbit.c.im;
      if (!method_.plainly_inside(orbit.c) && load(lane)) return true;
    }
    targets_[lane] = nullptr;
    return false;
  }

  alignas(64) PerLane<double> re_{};
  PerLane<double> im_{};
  PerLane<double> c_re_{};
  PerLane<double> c_im_{};
  PerLane<int> index_{};
  PerLane<int> steps_{};
  PerLane<Orbit> orbits_;
  PerLane<Escape*> targets_{};

  const Method& method_;
  unsigned limit_;
  std::span<const Complex> points_;
  std::span<Escape> escapes_;
  std::size_t next_ = 0;
};

KILN_VECTORISED void run_lanes(Lanes<Direct>&& lanes) { lanes.run(); }
KILN_VECTORISED void run_lanes(Lanes<Perturbed>&& lanes) { lanes.run(); }

}  // namespace

void follow_all(const Direct& method, unsigned limit, std::span<const Complex> points,
                std::span<Escape> escapes) {
  run_lanes(Lanes(method, limit, points, escapes));
}

void follow_all(const Perturbed& method, unsigned limit, std::span<const Complex> points,
                std::span<Escape> escapes) {
  run_lanes(Lanes(method, limit, points, escapes));
}

}  // namespace kiln::mandelbrot
