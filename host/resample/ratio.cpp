#include "host/resample/ratio.hpp"

#include <array>
#include <charconv>
#include <string>
#include <utility>

namespace kiln::resample {
namespace {

struct Decimal {
  Ratio::Integer digits = 0;
  int exponent = 0;
};

/// The shortest that reads back as the same number.
Decimal decimal_of(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific);
  Decimal decimal{.exponent = 1};
  const char* letter = text.data();
  for (; *letter != 'e'; ++letter) {
    if (*letter == '.') continue;
    decimal.digits = 10 * decimal.digits + (*letter - '0');
    --decimal.exponent;
  }
  decimal.exponent += std::stoi(letter + 1);
  return decimal;
}

}  // namespace

Ratio Ratio::of_rates(double output, double input) {
  Decimal above = decimal_of(output);
  Decimal below = decimal_of(input);
  for (; above.exponent > below.exponent; --above.exponent) above.digits *= 10;
  for (; below.exponent > above.exponent; --below.exponent) below.digits *= 10;
  return Ratio{}.times(above.digits, below.digits);
}

Ratio Ratio::times(Integer numerator, Integer denominator) const {
  const Ratio product{up * numerator, down * denominator};
  Integer divisor = product.up;
  for (Integer rest = product.down; rest != 0;) divisor = std::exchange(rest, divisor % rest);
  return {product.up / divisor, product.down / divisor};
}

std::int64_t Ratio::outputs_for(std::int64_t inputs) const {
  return static_cast<std::int64_t>(divide_up(inputs * up, down));
}

Clock Ratio::clock() const {
  // Long division. Each digit is exact as a double, and they take back the rounding of the step.
  constexpr int digits = 7;
  constexpr int base = 1 << 20;
  const double step = static_cast<double>(down) / static_cast<double>(up);
  double rest = -step;
  double unit = 1;
  Integer remainder = down;
  for (int place = 0; place < digits; ++place, unit /= base) {
    const Integer digit = remainder / up;
    rest += static_cast<double>(digit) * unit;
    remainder = remainder % up * base;
  }
  return {step, rest};
}

}  // namespace kiln::resample
