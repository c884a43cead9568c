#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "host/io/image.hpp"

namespace kiln::snake {

std::vector<std::string> demo_names();

/// A generated scene, so that an example runs without any file.
std::unique_ptr<ImageFile> open_demo(const std::string& name, std::uint64_t seed);

}  // namespace kiln::snake
