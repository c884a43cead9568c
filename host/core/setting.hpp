#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/core/files.hpp"

namespace kiln {

/// One key of a config, which may be absent. Reading it checks the value, and records it for the
/// resolved config. Every error gives the file, the line, the key and what is allowed.
///
///     const int order = grid["order"].otherwise(8).integer(2, 8);
class Setting {
 public:
  struct Place;
  explicit Setting(std::shared_ptr<Place> place) : place_(std::move(place)) {}

  bool given() const;
  bool is_table() const;
  bool is_list() const;
  bool is_text() const;

  Setting operator[](std::string_view key) const;
  /// Refuses any other key in this table, naming the nearest of these.
  const Setting& keys(const std::vector<std::string>& known) const;
  /// The keys of a table whose keys the user chooses.
  std::vector<std::string> names() const;
  std::vector<Setting> items() const;
  std::vector<Setting> items(std::size_t count) const;

  /// Fills in a default, if the key is absent.
  const Setting& otherwise(double value) const;
  const Setting& otherwise(std::int64_t value) const;
  const Setting& otherwise(int value) const { return otherwise(std::int64_t{value}); }
  const Setting& otherwise(bool value) const;
  const Setting& otherwise(const std::string& value) const;
  const Setting& otherwise(const char* value) const { return otherwise(std::string(value)); }
  const Setting& otherwise(const std::vector<double>& values) const;
  const Setting& otherwise(const std::vector<std::string>& values) const;

  double number() const;  ///< Finite.
  double positive() const;
  std::int64_t integer(std::int64_t least,
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// A number of any length and size, quoted or not, with every digit as it was written.
  std::string decimal() const;
  bool flag() const;
  std::string text() const;
  /// One of `words`, in any letter case.
  std::string choice(const std::vector<std::string>& words) const;
  /// An absolute path, which need not exist: a folder, or a pattern.
  Path path() const;
  /// Makes files that this setting stands for inputs of the config.
  void add_input_files(const std::vector<Path>& files) const;
  /// The absolute path of a file that exists, which becomes one of the config's inputs.
  Path input_file() const;
  /// The absolute path of a file that is written beside the result.
  Path side_file() const;
  /// The same for a file whose name is made from this setting.
  void add_side_file(const Path& file) const;

  /// "<file>:<line>: " for a line of this text, counted from 1. Empty if --set gave it.
  std::string locate_line(std::int64_t line) const;
  std::string key() const;  ///< In full: "grid.order".

  /// Throws "<file>:<line>: <key> = <value>: <reason>".
  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> reason,
                           Arguments&&... arguments) const {
    throw_refusal(fmt::format(reason, std::forward<Arguments>(arguments)...));
  }

 private:
  [[noreturn]] void throw_refusal(const std::string& reason) const;

  std::shared_ptr<Place> place_;
};

}  // namespace kiln
