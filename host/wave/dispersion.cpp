#include "host/wave/dispersion.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cuda/maths/wave_stencil.hpp"

namespace kiln::wave {
namespace {

using std::numbers::pi;

constexpr int judged_wavelengths = 5;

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

/// The relative L2 error of a wave that goes along the coarsest axis at the lowest velocity.
class DispersionError {
 public:
  DispersionError(const Medium& medium, const Wavelet& wavelet)
      : radius_(medium.grid.radius()), frequency_(wavelet.frequency), frequencies_(points) {
    for (int k = 0; k < points; ++k) frequencies_[k] = wavelet.bandwidth * (k + 0.5) / points;
    spectrum_ = wavelet.spectrum(frequencies_);
  }

  /// `nodes` are those in a wavelength of the wavelet's frequency.
  double after(double wavelengths, double nodes) const {
    double error = 0;
    double power = 0;
    for (int k = 0; k < points; ++k) {
      const double wavenumber = 2 * pi * frequencies_[k] / (frequency_ * nodes);
      const double lag =
          wavelengths * nodes * (wavenumber - apparent_wavenumber(radius_, wavenumber));
      error += std::norm(spectrum_[k]) * std::pow(2 * std::sin(std::min(lag, pi / 2) / 2), 2);
      power += std::norm(spectrum_[k]);
    }
    return std::sqrt(error / power);
  }

 private:
  static constexpr int points = 512;

  int radius_;
  double frequency_;
  std::vector<double> frequencies_;
  std::vector<std::complex<double>> spectrum_;
};

/// The nodes in a wavelength that leave this wavelet no more wrong than Ricker's is at its limit. A
/// broad spectrum needs more than its frequency tells.
double nodes_needed(const Medium& medium, const Wavelet& wavelet) {
  double nodes = least_nodes_per_wavelength(medium.grid.order);
  const double ricker = DispersionError(medium, ricker_wavelet(1)).after(judged_wavelengths, nodes);
  const DispersionError error(medium, wavelet);
  // The margin lets a file pass that holds Ricker's own samples.
  while (error.after(judged_wavelengths, nodes) > 1.1 * ricker) nodes *= 1.02;
  return nodes;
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
  if (allowed) return;
  const bool from_file = config["source"]["wavelet"].is_table();
  const double nodes = nodes_per_wavelength(medium, wavelet.frequency);
  const double needed =
      from_file ? nodes_needed(medium, wavelet) : least_nodes_per_wavelength(medium.grid.order);
  if (needed <= nodes * (1 + 1e-6)) return;

  constexpr double fastest_in_km_per_second = 20;
  if (medium.model.highest < fastest_in_km_per_second) {
    const Setting velocity = config["model"]["velocity"];
    const bool file = velocity.is_text() || (velocity.is_table() && velocity["file"].given());
    velocity.refuse(
        "velocities are in m/s, and these look like km/s: {}. At {:g} m/s the grid is too coarse, "
        "with {:.3g} nodes a wavelength where it needs {:.3g}",
        file ? "write { file = ..., scale = 1000.0 }" : "multiply them by 1000",
        medium.model.lowest, nodes, needed);
  }
  config["grid"]["spacing"].refuse(
      "the grid is too coarse: at {:.4g} Hz and {:g} m/s a wavelength has {:.3g} nodes, and order "
      "{} needs {:.3g}{}. Use a spacing of at most {:g} or {}{}, or set grid.allow_dispersion = "
      "true",
      wavelet.frequency, medium.model.lowest, nodes, medium.grid.order, needed,
      from_file ? " for this wavelet's spectrum" : "",
      suggest(medium.grid.largest_spacing() * nodes / needed),
      from_file ? "filter out the wavelet's highest frequencies"
                : fmt::format("a frequency of at most {:g}", suggest(carried_frequency(medium))),
      medium.grid.order < 8 ? ", raise grid.order" : "");
}

std::string describe_resolution(const Medium& medium, const Wavelet& wavelet, double duration) {
  const double periods = duration * wavelet.frequency;
  const double nodes = nodes_per_wavelength(medium, wavelet.frequency);
  const DispersionError error(medium, wavelet);
  return fmt::format(
      "{:.3g} nodes a wavelength; expected error at the lowest velocity: {:.2f}% after {} "
      "wavelengths, {:.2f}% after the run's {:.0f}",
      nodes, 100 * error.after(judged_wavelengths, nodes), judged_wavelengths,
      100 * error.after(periods, nodes), periods);
}

}  // namespace kiln::wave
