#pragma once

#include <array>
#include <string>

#include "host/mandelbrot/big_float.hpp"

namespace kiln::mandelbrot {

/// A point that is iterated directly in MPFR, with no shortcut.
class ExactPoint {
 public:
  struct Ending {
    int count = -1;
    Extended z;
    Extended dc;
    Extended dz = extended({1, 0});  ///< By z at step 1.
  };

  ExactPoint(const std::array<std::string, 2>& place, mpfr_prec_t bits)
      : bits_(bits), re_(place[0], bits), im_(place[1], bits) {}

  void move(const Extended& offset) {
    const auto add = [&](BigFloat& part, double mantissa) {
      BigFloat step("0");
      mpfr_set_d(step, mantissa, MPFR_RNDN);
      mpfr_mul_2si(step, step, offset.exponent, MPFR_RNDN);
      mpfr_add(part, part, step, MPFR_RNDN);
    };
    add(re_, offset.mantissa.re);
    add(im_, offset.mantissa.im);
  }

  std::array<std::string, 2> place() const { return {decimal(re_), decimal(im_)}; }

  Ending iterate(int limit, double radius = 256) const {
    BigFloat x("0", bits_);
    BigFloat y("0", bits_);
    BigFloat xx("0", bits_);
    BigFloat yy("0", bits_);
    Ending ending;
    for (int n = 1; n <= limit && ending.count < 0; ++n) {
      ending.dc = multiply_add(twice(ending.z), ending.dc, extended({1, 0}));
      if (n > 1) ending.dz = twice(ending.z) * ending.dz;
      mpfr_sqr(xx, x, MPFR_RNDN);
      mpfr_sqr(yy, y, MPFR_RNDN);
      mpfr_mul(y, x, y, MPFR_RNDN);
      mpfr_add(y, y, y, MPFR_RNDN);
      mpfr_add(y, y, im_, MPFR_RNDN);
      mpfr_sub(x, xx, yy, MPFR_RNDN);
      mpfr_add(x, x, re_, MPFR_RNDN);
      ending.z = x.to_extended() + y.to_extended() * extended({0, 1});
      if (norm(plain(ending.z)) > radius * radius) ending.count = n;
    }
    return ending;
  }

 private:
  std::string decimal(mpfr_srcptr part) const {
    std::string text(bits_ / 3 + 32, '\0');
    text.resize(mpfr_snprintf(text.data(), text.size(), "%.*Re", int(bits_ / 3), part));
    return text;
  }

  mpfr_prec_t bits_;
  BigFloat re_;
  BigFloat im_;
};

}  // namespace kiln::mandelbrot
