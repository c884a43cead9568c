#pragma once

#include <mpfr.h>

#include <string>

#include "cuda/maths/mandelbrot_numbers.hpp"
#include "host/core/archive.hpp"

namespace kiln::mandelbrot {

/// Owns an MPFR number.
class BigFloat {
 public:
  explicit BigFloat(const std::string& decimal, mpfr_prec_t bits = 128);
  BigFloat(const BigFloat&) = delete;
  BigFloat& operator=(const BigFloat&) = delete;
  ~BigFloat() { mpfr_clear(value_); }

  operator mpfr_ptr() { return value_; }
  operator mpfr_srcptr() const { return value_; }

  double to_double() const { return mpfr_get_d(value_, MPFR_RNDN); }
  Extended to_extended() const;
  /// To 20 digits, which moves no pixel by 1e-13 of its width.
  std::string to_decimal() const { return format("%.20Rg"); }

  void state(Archive& archive);

 private:
  std::string format(const char* pattern) const;

  mpfr_t value_;
};

}  // namespace kiln::mandelbrot
