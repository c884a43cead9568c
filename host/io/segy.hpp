#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/core/files.hpp"

struct segy_file_handle;

// SEG-Y revision 1, through segyio.
namespace kiln::segy {

using Handle = std::unique_ptr<segy_file_handle, int (*)(segy_file_handle*)>;

inline constexpr std::int64_t max_samples = 65535;
inline constexpr std::int64_t max_interval_microseconds = 32767;
inline constexpr std::int64_t max_traces = 2147483647;
inline constexpr double max_coordinate = 2147483647;

bool has_segy_extension(const Path& path);

/// Where a trace of a stacked volume lies, by each of the conventions.
struct Column {
  int inline_number;
  int crossline_number;
  double x;  ///< Of the common midpoint.
  double y;
};

/// What the header of a trace in a shot gather says. Positions are x, y and depth, in metres.
struct Recording {
  enum class Kind : std::uint8_t { pressure, dead, other };

  int field_record;
  Kind kind;
  float scale;  ///< Of integer samples.
  int delay_milliseconds;
  std::array<double, 3> source;
  std::array<double, 3> group;
  std::array<double, 3> rounding;  ///< Half the step in which positions are stored.
};

/// Reads either byte order, and IBM floats, IEEE floats and integers.
class Reader {
 public:
  explicit Reader(Path path);

  std::int64_t traces() const { return traces_; }
  std::int64_t samples() const { return samples_; }
  /// In seconds, or 0 if no header gives it.
  double sample_interval() const;
  Column column(std::int64_t trace) const;
  Recording recording(std::int64_t trace) const;
  void read(std::int64_t trace, std::span<float> values) const;

 private:
  using TraceHeader = std::array<char, 240>;

  void check(int status) const;
  TraceHeader header_of(std::int64_t trace) const;

  Path path_;
  Handle file_;
  int interval_microseconds_ = 0;
  double metres_per_unit_ = 1;
  int format_ = 0;
  int samples_ = 0;
  int traces_ = 0;
  int trace_bytes_ = 0;
  long first_trace_ = 0;
};

struct TraceGeometry {
  std::int64_t shot;             ///< From 0.
  std::int64_t receiver;         ///< From 0.
  std::array<double, 3> source;  ///< x, y and depth, in metres.
  std::array<double, 3> group;
};

/// Writes shot gathers as big-endian IEEE floats.
class Writer {
 public:
  struct Layout {
    std::int64_t samples;
    std::int64_t interval_microseconds;
    std::int64_t traces_per_shot;
    /// Of any position, which sets how finely they are stored.
    double largest_coordinate;
    double largest_depth;
  };

  Writer(Path path, const Layout& layout, const std::vector<std::string>& description);

  /// A trace of NaN is written as a dead trace of zeros.
  void append(const TraceGeometry& geometry, std::span<const float> values);
  void close() { write_block(); }

 private:
  void check(int status) const;
  void write_headers(const std::vector<std::string>& description) const;
  void write_block();

  Path path_;
  SystemFile file_;
  Layout layout_;
  int traces_ = 0;
  std::int64_t offset_;
  std::vector<char> block_;  ///< Traces wait here, as segyio makes several system calls for each.
};

}  // namespace kiln::segy
