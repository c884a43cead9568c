#include "host/mandelbrot/big_float.hpp"

namespace kiln::mandelbrot {

BigFloat::BigFloat(const std::string& decimal, mpfr_prec_t bits) {
  mpfr_init2(value_, bits);
  mpfr_set_str(value_, decimal.c_str(), 10, MPFR_RNDN);
}

Extended BigFloat::to_extended() const {
  long exponent = 0;
  const double mantissa = mpfr_get_d_2exp(&exponent, value_, MPFR_RNDN);
  return extended({mantissa, 0}, static_cast<int>(exponent));
}

std::string BigFloat::format(const char* pattern) const {
  std::string text(mpfr_snprintf(nullptr, 0, pattern, value_), '\0');
  mpfr_snprintf(text.data(), text.size() + 1, pattern, value_);
  return text;
}

void BigFloat::state(Archive& archive) {
  std::string exact = format("%Ra");
  archive(exact);
  mpfr_set_str(value_, exact.c_str(), 16, MPFR_RNDN);
}

}  // namespace kiln::mandelbrot
