#include "host/io/segy.hpp"

#include <segyio/segy.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <limits>
#include <system_error>
#include <utility>

#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln::segy {
namespace {

using BinaryHeader = std::array<char, SEGY_BINARY_HEADER_SIZE>;
using TraceHeader = std::array<char, SEGY_TRACE_HEADER_SIZE>;
using Fields = std::initializer_list<std::pair<int, std::int64_t>>;

constexpr long headers_bytes = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE;

bool is_readable_format(int format) {
  return format == 1 || format == 2 || format == 3 || format == 5 || format == 8;
}

int field(const TraceHeader& header, int name) {
  std::int32_t value = 0;
  segy_get_field(header.data(), name, &value);
  return value;
}

/// segyio 1.8 gives two-byte fields without their sign.
int short_field(const TraceHeader& header, int name) {
  return static_cast<std::int16_t>(field(header, name));
}

/// A negative scalar divides, and zero stands for 1.
double scale_in(const TraceHeader& header, int name) {
  const int scalar = short_field(header, name);
  return scalar < 0 ? -1.0 / scalar : std::max(scalar, 1);
}

Recording::Kind kind_of(const TraceHeader& header) {
  switch (field(header, SEGY_TR_TRACE_ID)) {
    case 0:   // Unknown.
    case 1:   // Seismic data.
    case 11:  // A pressure sensor.
      return Recording::Kind::pressure;
    case 2:
    case 3:  // A dummy.
      return Recording::Kind::dead;
    default:
      return Recording::Kind::other;
  }
}

/// The power of ten, up to the standard's 10,000, by which lengths this large can be multiplied.
int finest_divisor(double largest) {
  int divisor = 10000;
  while (divisor > 1 && largest * divisor > max_coordinate) divisor /= 10;
  return divisor;
}

int header_scalar(int divisor) { return divisor == 1 ? 1 : -divisor; }

template <class Stored>
void widen(const std::vector<std::byte>& stored, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored value{};
    std::memcpy(&value, stored.data() + i * sizeof value, sizeof value);
    values[i] = static_cast<float>(value);
  }
}

}  // namespace

bool has_segy_extension(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".sgy" || extension == ".segy";
}

Reader::Reader(Path path)
    : path_(std::move(path)), file_(segy_open(path_.c_str(), "rb"), segy_close) {
  if (!file_) refuse("cannot read {}: {}", path_.string(), std::generic_category().message(errno));
  BinaryHeader header{};
  check(segy_binheader(file_.get(), header.data()));
  // Nothing states the byte order, but a format code makes sense in only one.
  int order = SEGY_MSB;
  format_ = segy_format(header.data());
  if (format_ > 0 && format_ % 256 == 0) {
    order = SEGY_LSB;
    format_ /= 256;
  }
  if (!is_readable_format(format_)) {
    refuse("{} has SEG-Y sample format {}; the readable ones are 1, 2, 3, 5 and 8", path_.string(),
           format_);
  }
  check(segy_set_format(file_.get(), format_ | order));
  check(segy_binheader(file_.get(), header.data()));
  samples_ = static_cast<std::uint16_t>(segy_samples(header.data()));
  constexpr int feet = 2;
  std::int32_t measurement_system = 0;
  segy_get_bfield(header.data(), SEGY_BIN_MEASUREMENT_SYSTEM, &measurement_system);
  if (measurement_system == feet) metres_per_unit_ = 0.3048;
  segy_get_bfield(header.data(), SEGY_BIN_INTERVAL, &interval_microseconds_);
  first_trace_ = segy_trace0(header.data());
  if (samples_ == 0 || first_trace_ < headers_bytes) check(SEGY_INVALID_FIELD);
  trace_bytes_ = segy_trsize(format_, samples_);
  check(segy_traces(file_.get(), &traces_, first_trace_, trace_bytes_));
  if (traces_ == 0) refuse("{} holds no traces", path_.string());
}

void Reader::check(int status) const {
  if (status == SEGY_OK) return;
  refuse("{} is truncated or is not SEG-Y: {}", path_.string(),
         status == SEGY_TRACE_SIZE_MISMATCH
             ? fmt::format("its size is not that of whole traces of {} samples", samples_)
             : "its headers cannot be read");
}

Reader::TraceHeader Reader::header_of(std::int64_t trace) const {
  TraceHeader header{};
  check(segy_traceheader(file_.get(), static_cast<int>(trace), header.data(), first_trace_,
                         trace_bytes_));
  return header;
}

double Reader::sample_interval() const {
  const int microseconds = interval_microseconds_ != 0 ? interval_microseconds_
                                                       : field(header_of(0), SEGY_TR_SAMPLE_INTER);
  return static_cast<std::uint16_t>(microseconds) / 1e6;
}

Recording Reader::recording(std::int64_t trace) const {
  const TraceHeader header = header_of(trace);
  if (field(header, SEGY_TR_COORD_UNITS) > 1) {
    refuse(
        "trace {} of {} has its coordinates in degrees or seconds of arc (bytes 89-90), not "
        "lengths",
        trace + 1, path_.string());
  }
  const double across = metres_per_unit_ * scale_in(header, SEGY_TR_SOURCE_GROUP_SCALAR);
  const double down = metres_per_unit_ * scale_in(header, SEGY_TR_ELEV_SCALAR);
  const bool floats = format_ == SEGY_IBM_FLOAT_4_BYTE || format_ == SEGY_IEEE_FLOAT_4_BYTE;
  return {
      field(header, SEGY_TR_FIELD_RECORD),
      kind_of(header),
      floats ? 1 : std::ldexp(1.0F, -short_field(header, SEGY_TR_WEIGHTING_FAC)),
      short_field(header, SEGY_TR_DELAY_REC_TIME),
      {across * field(header, SEGY_TR_SOURCE_X), across * field(header, SEGY_TR_SOURCE_Y),
       down * field(header, SEGY_TR_SOURCE_DEPTH) - down * field(header, SEGY_TR_SOURCE_SURF_ELEV)},
      {across * field(header, SEGY_TR_GROUP_X), across * field(header, SEGY_TR_GROUP_Y),
       0 - down * field(header, SEGY_TR_RECV_GROUP_ELEV)},
      {across / 2, across / 2, down / 2}};
}

Column Reader::column(std::int64_t trace) const {
  const TraceHeader header = header_of(trace);
  const double scale = scale_in(header, SEGY_TR_SOURCE_GROUP_SCALAR);
  return {field(header, SEGY_TR_INLINE), field(header, SEGY_TR_CROSSLINE),
          scale * field(header, SEGY_TR_CDP_X), scale * field(header, SEGY_TR_CDP_Y)};
}

void Reader::read(std::int64_t trace, std::span<float> values) const {
  std::vector<std::byte> stored(trace_bytes_);
  check(segy_readtrace(file_.get(), static_cast<int>(trace), stored.data(), first_trace_,
                       trace_bytes_));
  check(segy_to_native(format_, samples_, stored.data()));
  switch (format_) {
    case SEGY_SIGNED_INTEGER_4_BYTE:
      return widen<std::int32_t>(stored, values);
    case SEGY_SIGNED_SHORT_2_BYTE:
      return widen<std::int16_t>(stored, values);
    case SEGY_SIGNED_CHAR_1_BYTE:
      return widen<std::int8_t>(stored, values);
    default:
      return widen<float>(stored, values);
  }
}

Writer::Writer(Path path, const Layout& layout, const std::vector<std::string>& description)
    : path_(std::move(path)),
      file_(path_, SystemFile::Mode::write),
      layout_(layout),
      offset_(headers_bytes) {
  write_headers(description);
}

void Writer::write_headers(const std::vector<std::string>& description) const {
  const Handle file(segy_open(path_.c_str(), "w+b"), segy_close);
  if (!file) check(SEGY_FOPEN_ERROR);
  constexpr std::size_t cards = 40;
  std::vector<std::string> lines = description;
  lines.resize(cards - 2);
  lines.insert(lines.end(), {"SEG Y REV1", "END TEXTUAL HEADER"});
  std::string text;
  for (std::size_t card = 0; card < cards; ++card)
    text += fmt::format("C{:2} {:76.76}", card + 1, lines[card]);
  check(segy_write_textheader(file.get(), 0, text.c_str()));

  BinaryHeader header{};
  const bool count_fits = layout_.traces_per_shot <= std::numeric_limits<std::int16_t>::max();
  for (const auto& [name, value] :
       Fields{{SEGY_BIN_TRACES, count_fits ? layout_.traces_per_shot : 0},
              {SEGY_BIN_INTERVAL, layout_.interval_microseconds},
              {SEGY_BIN_SAMPLES, layout_.samples},
              {SEGY_BIN_FORMAT, SEGY_IEEE_FLOAT_4_BYTE},
              {SEGY_BIN_SORTING_CODE, 1},        // As recorded.
              {SEGY_BIN_MEASUREMENT_SYSTEM, 1},  // Metres.
              {SEGY_BIN_SEGY_REVISION, 0x0100},
              {SEGY_BIN_TRACE_FLAG, 1}}) {  // All of one length.
    check(segy_set_bfield(header.data(), name, static_cast<std::int32_t>(value)));
  }
  check(segy_write_binheader(file.get(), header.data()));
  check(segy_flush(file.get(), false));
}

void Writer::check(int status) const {
  if (status != SEGY_OK)
    fail("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

void Writer::append(const TraceGeometry& geometry, std::span<const float> values) {
  const bool dead = std::isnan(values[0]);
  const int across = finest_divisor(layout_.largest_coordinate);
  const int down = finest_divisor(layout_.largest_depth);
  const auto& [shot, receiver, source, group] = geometry;
  TraceHeader header{};
  for (const auto& [name, value] : Fields{
           {SEGY_TR_SEQ_LINE, traces_ + 1},
           {SEGY_TR_SEQ_FILE, traces_ + 1},
           {SEGY_TR_FIELD_RECORD, shot + 1},
           {SEGY_TR_NUMBER_ORIG_FIELD, receiver + 1},
           {SEGY_TR_ENERGY_SOURCE_POINT, shot + 1},
           {SEGY_TR_TRACE_ID, dead ? 2 : 1},
           {SEGY_TR_OFFSET, std::llround(std::hypot(group[0] - source[0], group[1] - source[1]))},
           {SEGY_TR_RECV_GROUP_ELEV, std::llround(-group[2] * down)},
           {SEGY_TR_SOURCE_DEPTH, std::llround(source[2] * down)},
           {SEGY_TR_ELEV_SCALAR, header_scalar(down)},
           {SEGY_TR_SOURCE_GROUP_SCALAR, header_scalar(across)},
           {SEGY_TR_SOURCE_X, std::llround(source[0] * across)},
           {SEGY_TR_SOURCE_Y, std::llround(source[1] * across)},
           {SEGY_TR_GROUP_X, std::llround(group[0] * across)},
           {SEGY_TR_GROUP_Y, std::llround(group[1] * across)},
           {SEGY_TR_COORD_UNITS, 1},  // Length.
           {SEGY_TR_SAMPLE_COUNT, layout_.samples},
           {SEGY_TR_SAMPLE_INTER, layout_.interval_microseconds}}) {
    check(segy_set_field(header.data(), name, static_cast<std::int32_t>(value)));
  }
  block_.insert(block_.end(), header.begin(), header.end());
  block_.resize(block_.size() + values.size_bytes());
  char* stored = std::span(block_).last(values.size_bytes()).data();
  if (!dead) std::memcpy(stored, values.data(), values.size_bytes());
  check(segy_from_native(SEGY_IEEE_FLOAT_4_BYTE, std::ssize(values), stored));
  ++traces_;
  constexpr std::size_t block_bytes = 1 << 20;
  if (block_.size() >= block_bytes) write_block();
}

void Writer::write_block() {
  file_.write(offset_, std::as_bytes(std::span(block_)));
  offset_ += std::ssize(block_);
  block_.clear();
}

}  // namespace kiln::segy
