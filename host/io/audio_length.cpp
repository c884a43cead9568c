#include "host/io/audio_length.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace kiln {
namespace {

/// Fewer than `count` at the end of the file.
std::string bytes_at(const SoundFile& file, const Path& path, std::int64_t offset,
                     std::int64_t count) {
  std::string bytes(std::clamp<std::int64_t>(file.length() - offset, 0, count), '\0');
  SystemFile(path, SystemFile::Mode::read).read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::int64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
  return static_cast<std::int64_t>(number);
}

std::int64_t little_endian(std::string_view bytes) {
  return big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

bool has_chunks(const SoundFile& file) {
  return file.container() == SF_FORMAT_WAV || file.container() == SF_FORMAT_WAVEX ||
         file.container() == SF_FORMAT_AIFF || file.container() == SF_FORMAT_RF64;
}

/// The bytes of samples that the header gives, or 0 if it does not.
std::int64_t promised_bytes(const SoundFile& file, const Path& path) {
  // The ds64 chunk comes first, and has this length second.
  if (file.container() == SF_FORMAT_RF64) return little_endian(bytes_at(file, path, 28, 8));
  if (file.container() == SF_FORMAT_W64) {
    // The length counts the chunk's header, and may count padding. In a pipe it is about 2^63.
    const std::int64_t length = little_endian(bytes_at(file, path, file.position() - 8, 8));
    const bool whole = length < file.length() - file.position() + 24 + 8;
    return whole || length >= std::int64_t{1} << 62 ? 0 : length - 24;
  }
  if (!has_chunks(file)) return 0;
  const bool aiff = file.container() == SF_FORMAT_AIFF;
  SF_CHUNK_INFO chunk{.id_size = 4};
  std::copy_n(aiff ? "SSND" : "data", chunk.id_size, chunk.id);
  const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file.get(), &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != 0) return 0;
  // Programs that write to a pipe put down about 2^31 or 2^32 for a length that they do not know.
  constexpr unsigned half = 1U << 31;
  if (chunk.datalen % half >= 0x7E000000 || chunk.datalen == half) return 0;
  // AIFF's chunk also holds two numbers, and may count a byte of padding.
  return std::int64_t{chunk.datalen} - (aiff ? 9 : 0);
}

/// Whether a chunk or a tag starts with these bytes, with `room` for it in the file.
bool starts_chunk(std::string_view bytes, std::int64_t room) {
  if (bytes.size() < 8) return false;
  if (bytes.starts_with("ID3") || bytes.starts_with("TAG") || bytes.starts_with("APET"))
    return true;
  const std::string_view size = bytes.substr(4, 4);
  return std::ranges::all_of(bytes.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; }) &&
         std::min(little_endian(size), big_endian(size)) <= room;
}

/// A recorder that is stopped abruptly leaves a length of 0, or an old one. Past 4 GiB, some let
/// the length wrap round.
void refuse_uncounted_samples(const SoundFile& file, const Path& path, std::int64_t frame_bytes) {
  const std::int64_t end = file.position() + file.info.frames * frame_bytes;
  const std::int64_t rest = file.length() - end;
  // Some programs fill up the last block of the disk.
  constexpr std::int64_t most_padding = 4096;
  if (rest <= most_padding) return;
  // There may be a part of a frame, and a byte of padding.
  const std::string next = bytes_at(file, path, end, std::min(frame_bytes + 8, most_padding));
  for (std::size_t skipped = 0; skipped < next.size(); ++skipped) {
    if (starts_chunk(std::string_view(next).substr(skipped), rest)) return;
  }
  file.throw_error(fmt::format(
      "its header counts {} samples, but {} more seem to follow, as in an unfinished recording. "
      "`sox --ignore-length IN OUT` keeps them, and `sox IN OUT` drops them",
      file.info.frames, rest / frame_bytes));
}

/// A recording of a broadcast has no end mark, so any whole page may be the last.
void require_one_whole_stream(const SoundFile& file, const Path& path) {
  constexpr std::size_t header = 27;
  constexpr std::size_t serial_number = 14;
  constexpr std::int64_t longest_page = 1 << 16;
  const std::string tail =
      bytes_at(file, path, std::max<std::int64_t>(file.length() - longest_page, 0), longest_page);
  const std::size_t last = tail.rfind(std::string_view("OggS\0", 5));
  if (last == std::string::npos) return;
  const std::string_view page = std::string_view(tail).substr(last);
  std::size_t size = header;
  if (page.size() >= header) {
    const auto segments = static_cast<std::uint8_t>(page[header - 1]);
    size += segments;
    for (const char length : page.substr(header, segments))
      size += static_cast<std::uint8_t>(length);
  }
  if (page.size() < size) file.throw_error("it is cut short, inside an Ogg page");
  if (page.substr(serial_number, 4) != bytes_at(file, path, serial_number, 4)) {
    file.throw_error("it holds several Ogg streams; save each as a file of its own");
  }
}

}  // namespace

void require_whole(const SoundFile& file, const Path& path) {
  if (file.container() == SF_FORMAT_OGG) return require_one_whole_stream(file, path);
  const std::int64_t frame_bytes = stored_bytes(file.encoding()) * file.info.channels;
  if (frame_bytes == 0) return;
  const std::int64_t promised = promised_bytes(file, path) / frame_bytes;
  if (promised > file.info.frames) {
    file.throw_error(fmt::format("it is cut short, with {} of the {} samples that it should have",
                                 file.info.frames, promised));
  }
  if (has_chunks(file)) refuse_uncounted_samples(file, path, frame_bytes);
}

}  // namespace kiln
