#include "host/core/file_list.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <span>

namespace kiln {
namespace {

/// Leading parts that exist as they are spelled, such as a folder "run [1]", are not patterns.
std::string escape_existing(const Path& pattern) {
  Path literal;
  Path escaped;
  for (const Path& part : pattern) {
    literal /= part;
    std::error_code unknown;
    const bool exists = std::filesystem::exists(literal, unknown);
    std::string text;
    for (const char letter : part.string()) {
      if (exists && std::strchr("*?[\\", letter) != nullptr) text += '\\';
      text += letter;
    }
    escaped /= text;
  }
  return escaped.string();
}

std::vector<Path> match(const Setting& setting) {
  const Path pattern = setting.path();
  if (pattern.string().find("**") != std::string::npos) {
    setting.refuse("** is not supported; give a pattern for each depth, such as */*.png");
  }
  if (std::error_code absent; std::filesystem::is_directory(pattern, absent))
    setting.refuse("this is a folder; for all its files, write {}", (pattern / "*").string());
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  glob(escape_existing(pattern).c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found);
  const std::span names(found.gl_pathv, found.gl_pathc);
  std::ranges::sort(names, [](const char* a, const char* b) { return strverscmp(a, b) < 0; });
  std::vector<Path> files(names.begin(), names.end());
  std::erase_if(files, [](const Path& file) { return !file.has_filename(); });
  if (files.empty()) setting.refuse("no file matches {}", pattern.string());
  return files;
}

Path common_folder(const std::vector<Path>& files) {
  Path folder = files.at(0).parent_path();
  for (const Path& file : files) {
    while (std::ranges::mismatch(folder, file).in1 != folder.end()) folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

std::vector<Path> read_file_list(const Setting& patterns) {
  std::vector<Path> files;
  std::set<Path> seen;
  for (const Setting& pattern : patterns.is_text() ? std::vector{patterns} : patterns.items()) {
    for (const Path& file : match(pattern)) {
      if (seen.insert(file).second) files.push_back(file);
    }
  }
  if (files.empty()) patterns.refuse("must name at least one file");
  // One that cannot be opened has no checksum. It fails as an item, and the batch goes on.
  std::vector<Path> readable = files;
  std::erase_if(readable, [](const Path& file) {
    return access(file.c_str(), R_OK) != 0 || !std::filesystem::is_regular_file(file);
  });
  patterns.add_input_files(readable);
  return files;
}

std::vector<Path> mirror_paths(const std::vector<Path>& inputs, const Path& folder,
                               const std::string& extension) {
  const Path common = common_folder(inputs);
  std::vector<Path> mirrored;
  std::set<Path> stems;
  for (const Path& input : inputs) {
    mirrored.push_back(folder / input.lexically_relative(common));
    stems.insert(Path(mirrored.back()).replace_extension());
  }
  for (Path& path : mirrored) {
    if (stems.size() == inputs.size()) path.replace_extension();
    path += extension;
  }
  return mirrored;
}

}  // namespace kiln
