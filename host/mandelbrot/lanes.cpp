#include "host/mandelbrot/lanes.hpp"

#include <array>
#include <cstring>

#include "host/core/parallel.hpp"

namespace kiln::mandelbrot {
namespace {

/// Several vectors, to hide the latency of a step.
constexpr int lane_count = 64;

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
      steps_.fill(0);
      step_batch(method_);
      for (int lane = 0; lane < lane_count; ++lane) {
        if (targets_[lane] != nullptr && !goes_on(lane) && !fill(lane)) --busy;
      }
    }
  }

 private:
  /// An orbit stands still before a stride in which it would escape. The single steps at the end
  /// then take it to its escape.
  void step_batch(const Direct& /*method*/) {
    constexpr int strides = 11;
    constexpr int stride = 8;
    for (int i = 0; i < strides; ++i) {
      move_lanes(stride, [](int /*lane*/, Phase& phase, const Complex& c) {
        KILN_UNROLL
        for (int step = 0; step < stride; ++step) Direct::step(phase, c);
        return !has_escaped(phase.z);
      });
    }
    for (int i = 0; i < stride; ++i) {
      move_lanes(1, [](int /*lane*/, Phase& phase, const Complex& c) {
        const bool moves = !has_escaped(phase.z);
        Direct::step(phase, c);
        return moves;
      });
    }
  }

  /// An orbit that escapes runs on, and does the batch again alone: it has had many. The reference
  /// is fetched in a loop of its own, which is quicker than a vector's gather.
  void step_batch(const Perturbed method) {
    for (int i = 0; i < Perturbed::batch; ++i) {
      alignas(64) PerLane<Complex> bases;
      KILN_UNROLL
      for (int lane = 0; lane < lane_count; ++lane)
        std::memcpy(&bases[lane], method.reference + index_[lane], sizeof(Complex));
      move_lanes(1, [&](int lane, Phase& phase, const Complex& c) {
        const Complex base{bases[lane].re, bases[lane].im};
        method.step(phase, c, base);
        return true;
      });
    }
  }

  /// Keeps the outcome of `move`, which takes that many steps, in the lanes where it returns true.
  template <class Move>
  void move_lanes(int steps, const Move& move) {
    KILN_INDEPENDENT
    for (int lane = 0; lane < lane_count; ++lane) {
      const Phase now{{re_[lane], im_[lane]}, index_[lane]};
      Phase next = now;
      const bool moves = move(lane, next, {c_re_[lane], c_im_[lane]});
      re_[lane] = moves ? next.z.re : now.z.re;
      im_[lane] = moves ? next.z.im : now.z.im;
      index_[lane] = moves ? next.index : now.index;
      steps_[lane] += moves ? steps : 0;
    }
  }

  bool goes_on(int lane) {
    Orbit& orbit = orbits_[lane];
    const Phase now{{re_[lane], im_[lane]}, index_[lane]};
    if (std::is_same_v<Method, Perturbed> && has_escaped(method_.position(now))) {
      step_to_escape(method_, orbit);
    } else {
      orbit.now = now;
      orbit.count += steps_[lane];
    }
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
