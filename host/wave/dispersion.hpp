#pragma once

#include "host/wave/model.hpp"
#include "host/wave/wavelet.hpp"

// How well a grid carries a wavelet.
namespace kiln::wave {

/// The highest wavelet frequency that keeps the error near 5% after five wavelengths.
double carried_frequency(const Medium& medium);

/// Refuses a grid that is too coarse, unless `grid.allow_dispersion` is set.
void check_resolution(const Setting& config, const Medium& medium, const Wavelet& wavelet);

/// In words: the nodes in a wavelength, and the error to expect from that.
std::string describe_resolution(const Medium& medium, const Wavelet& wavelet, double duration);

}  // namespace kiln::wave
