#pragma once

#include "cuda/maths/wave_imaging.hpp"

// Engine::record and Engine::correlate for one row, from `first` on, on the CPU.
namespace kiln::wave {

void record_row(const Step& step, Blend blend, const PerAxis<int>& first, int length,
                float* target);

void correlate_row(const Step& step, const Correlation& correlation, const PerAxis<int>& first,
                   int length);

}  // namespace kiln::wave
