#pragma once

#include <vector>

#include "host/snake/objects.hpp"

namespace kiln::snake {

/// Writes a PNG of the image in grey, with the objects' contours on it.
void write_overlay(const Path& path, const Picture& picture, const std::vector<Object>& objects);

}  // namespace kiln::snake
