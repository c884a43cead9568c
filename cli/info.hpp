#pragma once

#include "host/core/files.hpp"

namespace kiln {

void print_devices();

/// A result's attributes, arrays, inputs and config.
void print_info(const Path& result);

}  // namespace kiln
