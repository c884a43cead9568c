#include "host/wave/dispersion.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cuda/maths/wave_stencil.hpp"

namespace kiln::wave {
namespace {

using std::numbers::pi;

double least_nodes_per_wavelength(int order) {
  if (order == 2) return 50;
  return order == 4 ? 14 : 8;
}

double nodes_per_wavelength(const Medium& medium, double frequency) {
  return medium.model.lowest / (frequency * medium.grid.largest_spacing());
}

/// The wavenumber that the stencil sees in a wave of this one, both in radians per cell.
double apparent_wavenumber(int radius, double wavenumber) {
  double sum = 0;
  for (int k = 1; k <= radius; ++k)
    sum += 4 * stencil_weight(radius, k) * std::pow(std::sin(k * wavenumber / 2), 2);
  return std::sqrt(sum);
}

/// The relative L2 error of a wave that has gone that far along the coarsest axis at the lowest
/// velocity.
double dispersion_error(const Medium& medium, const Wavelet& wavelet, double wavelengths) {
  constexpr int points = 512;
  std::vector<double> frequencies(points);
  for (int k = 0; k < points; ++k) frequencies[k] = wavelet.bandwidth * (k + 0.5) / points;
  const auto spectrum = wavelet.spectrum(frequencies);
  const double cells = wavelengths * nodes_per_wavelength(medium, wavelet.frequency);
  double error = 0;
  double power = 0;
  for (int k = 0; k < points; ++k) {
    const double wavenumber = 2 * pi / nodes_per_wavelength(medium, frequencies[k]);
    const double lag = cells * (wavenumber - apparent_wavenumber(medium.grid.radius(), wavenumber));
    error += std::norm(spectrum[k]) * std::pow(2 * std::sin(std::min(lag, pi / 2) / 2), 2);
    power += std::norm(spectrum[k]);
  }
  return std::sqrt(error / power);
}

/// Rounded down to three digits, so that the suggestion passes.
double suggest(double limit) {
  const double unit = std::pow(10, std::floor(std::log10(limit)) - 2);
  return std::floor(limit / unit * (1 + 1e-12)) * unit;
}

}  // namespace

double carried_frequency(const Medium& medium) {
  return medium.model.lowest /
         (least_nodes_per_wavelength(medium.grid.order) * medium.grid.largest_spacing());
}

void check_resolution(const Setting& config, const Medium& medium, const Wavelet& wavelet) {
  const bool allowed = config["grid"]["allow_dispersion"].otherwise(false).flag();
  const double excess = wavelet.frequency / carried_frequency(medium);
  if (allowed || excess <= 1 + 1e-6) return;
  constexpr double fastest_in_km_per_second = 20;
  config["grid"]["spacing"].refuse(
      "the grid is too coarse: at {:.4g} Hz and {:g} m/s a wavelength has {:.3g} nodes, and order "
      "{} needs {}. "
      "Use a spacing of at most {:g} or a frequency of at most {:g}{}, or set "
      "grid.allow_dispersion = true{}",
      wavelet.frequency, medium.model.lowest, nodes_per_wavelength(medium, wavelet.frequency),
      medium.grid.order, least_nodes_per_wavelength(medium.grid.order),
      suggest(medium.grid.largest_spacing() / excess), suggest(carried_frequency(medium)),
      medium.grid.order < 8 ? ", raise grid.order" : "",
      medium.model.highest < fastest_in_km_per_second
          ? ". If the velocities are in km/s, give the file scale = 1000.0"
          : "");
}

std::string describe_resolution(const Medium& medium, const Wavelet& wavelet, double duration) {
  const double periods = duration * wavelet.frequency;
  return fmt::format(
      "{:.3g} nodes a wavelength; expected error at the lowest velocity: {:.2f}% after 5 "
      "wavelengths, "
      "{:.2f}% after the run's {:.0f}",
      nodes_per_wavelength(medium, wavelet.frequency), 100 * dispersion_error(medium, wavelet, 5),
      100 * dispersion_error(medium, wavelet, periods), periods);
}

}  // namespace kiln::wave
