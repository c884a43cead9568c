#include "host/mc/model_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <random>

#include "host/core/archive.hpp"
#include "host/core/error.hpp"
#include "host/core/log.hpp"

namespace kiln::mc {
namespace {

/// Empty if the user has no home.
Path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"KILN_CACHE", ""}, {"XDG_CACHE_HOME", "kiln"}, {"HOME", ".cache/kiln"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return Path(value) / below / "models";
  }
  return {};
}

std::string load(const Path& file, const std::string& recipe) {
  try {
    std::string kept_recipe;
    std::string binary;
    Archive(file, Archive::Mode::restore)(kept_recipe, binary);
    return kept_recipe == recipe ? binary : "";
  } catch (const InputError&) {
    return "";
  }
}

void store(const Path& file, std::string recipe, std::string binary) {
  // Machines that share a home may share process numbers too.
  const Path unfinished =
      Path(file).concat(fmt::format(".{}.{:x}", getpid(), std::random_device()()));
  try {
    if (std::filesystem::create_directories(file.parent_path())) {
      std::filesystem::permissions(file.parent_path(), std::filesystem::perms::owner_all);
    }
    Archive archive(unfinished, Archive::Mode::save);
    archive(recipe, binary);
    archive.seal();
    std::filesystem::rename(unfinished, file);
  } catch (const std::runtime_error& error) {
    log::note(fmt::format("the compiled model is not cached: {}", error.what()));
    std::error_code ignored;
    std::filesystem::remove(unfinished, ignored);
  }
}

}  // namespace

Compilation cached(const std::string& recipe, const std::function<Compilation()>& compile) {
  const Path folder = cache_folder();
  if (folder.empty()) return compile();
  const Path file = folder / fmt::format("{:016x}", std::hash<std::string>()(recipe));
  if (std::string binary = load(file, recipe); !binary.empty()) return {std::move(binary)};
  Compilation compiled = compile();
  if (!compiled.binary.empty()) store(file, recipe, compiled.binary);
  return compiled;
}

}  // namespace kiln::mc
