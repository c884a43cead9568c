#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host/core/files.hpp"
#include "host/core/setting.hpp"

namespace kiln {

struct ConfigTree;

/// A TOML config, and a record of what has been read from it.
class Config {
 public:
  /// `file` names the text in messages, and its folder is what relative paths start from.
  Config(const std::string& text, const Path& file);

  /// Applies "key.path=value". The value is TOML, or else a bare string.
  void set(const std::string& assignment);
  void unset(const std::string& key);

  Setting root() const;

  /// Refuses a key that nothing has read: one that belongs to another mode or task.
  void refuse_unread() const;

  /// What has been read, as TOML: defaults filled in, paths absolute, one spelling for each value.
  std::string resolved() const;
  const std::vector<Path>& input_files() const;
  const std::vector<Path>& side_files() const;

 private:
  std::shared_ptr<ConfigTree> tree_;
};

/// Whether two texts, theirs and ours, mean the same.
using SameText = std::function<bool(const std::string&, const std::string&)>;

/// Describes each key in which two resolved configs differ.
std::vector<std::string> config_differences(const std::string& theirs, const std::string& ours,
                                            const SameText& same = std::equal_to<>());

}  // namespace kiln
