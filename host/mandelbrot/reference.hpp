#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cuda/maths/mandelbrot_perturbed.hpp"
#include "host/mandelbrot/big_float.hpp"

namespace kiln::mandelbrot {

/// The orbit Z of the centre, in MPFR, and the leaps along it. It is computed as far as frames ask,
/// and each frame uses its beginning.
///
/// Few frames need all of it. Rebasing at the end of the reference rounds z to float64, which moves
/// c by an ulp of |Z / (dZ/dc)|, Newton's distance to a zero of Z. So a reference may end as soon
/// as that distance is no more than the width of an image: near a minibrot, after one period.
class Reference {
 public:
  /// A resolution is log2 of a pixel's size. This one is the finest that will be asked for.
  Reference(const std::array<std::string, 2>& center, double resolution);

  /// Works for about that long, and returns the last index that such a frame uses once it is known.
  std::optional<int> reach(double resolution, int limit, double seconds);

  const std::vector<Complex>& values() const { return values_; }
  const std::vector<int>& exponents() const { return exponents_; }
  const std::vector<Leap>& leaps() const { return leaps_; }

  void state(Archive& archive);

  /// For each iteration.
  static constexpr double bytes =
      sizeof(Complex) + sizeof(int) + 2.0 * sizeof(Leap) / Leap::shortest;

 private:
  /// A new low of Newton's distance.
  struct Approach {
    int index;
    int log2_distance;
  };
  enum class Ending : std::uint8_t { none, escaped, attracted };

  int last() const { return static_cast<int>(values_.size()) - 1; }
  Extended at(int index) const { return extended(values_[index], exponents_[index]); }
  std::optional<int> known_end(double resolution, int limit) const;
  void step();
  void add_leaps();

  BigFloat c_re_;
  BigFloat c_im_;
  BigFloat re_;
  BigFloat im_;
  BigFloat sum_;
  BigFloat difference_;
  Extended dc_;
  Extended dz_ = extended({1, 0});  ///< By Z at index 1.
  Ending ending_ = Ending::none;

  std::vector<Complex> values_{{0, 0}};
  std::vector<int> exponents_{0};
  std::vector<Leap> leaps_;
  std::vector<Approach> approaches_;
};

}  // namespace kiln::mandelbrot
