#include "host/io/audio_length.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace kiln {
namespace {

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

/// Programs that write to a pipe put down about 2^31 or 2^32 for a length that they do not know.
std::int64_t unless_unknown(std::int64_t length) {
  constexpr std::int64_t half = std::int64_t{1} << 31;
  return length % half >= 0x7E000000 || length == half ? 0 : length;
}

/// Where the chunk of samples starts, after its header of that size. A codec has read on from
/// there.
std::int64_t chunk_start(const SoundFile& file, std::string_view name, std::int64_t header) {
  if (stored_bytes(file.encoding()) > 0) return file.position();
  const std::size_t place = file.bytes_at(0, 1 << 16).find(name);
  return place == std::string::npos ? 0 : static_cast<std::int64_t>(place) + header;
}

std::int64_t chunk_length(const SoundFile& file, std::string_view name) {
  SF_CHUNK_INFO chunk{.id_size = 4};
  name.copy(chunk.id, chunk.id_size);
  const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file.get(), &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != 0) return 0;
  return unless_unknown(chunk.datalen);
}

std::int64_t wave64_end(const SoundFile& file) {
  const std::int64_t start = chunk_start(file, "data\xf3\xac\xd3\x11", 24);
  // The length counts the chunk's header, and may count padding. In a pipe it is about 2^63.
  const std::int64_t length = start > 0 ? little_endian(file.bytes_at(start - 8, 8)) : 0;
  return length < 0 || length >= std::int64_t{1} << 62 ? 0 : start + length - 24 - 7;
}

std::int64_t sphere_frames(const SoundFile& file) {
  constexpr std::string_view key = "sample_count -i ";
  const std::string header = file.bytes_at(0, 1024);
  const std::size_t place = header.find(key);
  std::uint32_t frames = 0;
  if (place != std::string::npos) {
    std::from_chars(header.data() + place + key.size(), header.data() + header.size(), frames);
  }
  return frames;
}

/// The least length that the header allows the file. The library finds the other formats cut
/// short itself, or they do not tell.
std::int64_t promised_length(const SoundFile& file) {
  const auto big = [&](std::int64_t offset) { return big_endian(file.bytes_at(offset, 4)); };
  const auto little = [&](std::int64_t offset, int bytes = 4) {
    return little_endian(file.bytes_at(offset, bytes));
  };
  const std::int64_t start = file.position();
  const std::int64_t sample_bytes = stored_bytes(file.encoding());
  const std::int64_t frame_bytes = sample_bytes * file.info.channels;
  switch (file.container()) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
      return chunk_start(file, "data", 8) + chunk_length(file, "data") -
             std::max<std::int64_t>(frame_bytes - 1, 1);
    case SF_FORMAT_AIFF:  // Its chunk also holds two numbers, and may count a byte of padding.
      return chunk_start(file, "SSND", 16) + chunk_length(file, "SSND") - 9;
    case SF_FORMAT_RF64:  // The ds64 chunk comes first, and has this length second.
      return start + std::min(little(28, 8), std::int64_t{1} << 62);
    case SF_FORMAT_W64:
      return wave64_end(file);
    case SF_FORMAT_AU:
      return file.bytes_at(0, 1) == "." ? big(4) + unless_unknown(big(8))
                                        : little(4) + unless_unknown(little(8));
    case SF_FORMAT_NIST:
      return start + sphere_frames(file) * frame_bytes;
    case SF_FORMAT_SVX:
      return unless_unknown(big(4));
    case SF_FORMAT_VOC:
      return 26 + little(27, 3);
    case SF_FORMAT_AVR:  // Some programs count frames, and others samples.
      return start + big(26) * sample_bytes;
    case SF_FORMAT_WVE:
      return start + big(18);
    case SF_FORMAT_MPC2K:
      return start + little(30) * frame_bytes;
    case SF_FORMAT_XI:
      return start + little(298);
    case SF_FORMAT_SDS:  // Packets of 127 bytes hold 120 bytes of samples, of 7 bits each.
      return file.info.frames * ((little(6, 1) + 6) / 7) * 127 / 120;
    case SF_FORMAT_MAT4:  // The columns of the second matrix.
      return start + (little(0) == 0 ? little(47) : big(47)) * frame_bytes;
    case SF_FORMAT_MAT5:  // Up to 4 bytes of samples share a word of 8 with their length.
      if (start % 8 != 0) return 0;
      return start + (file.bytes_at(126, 1) == "I" ? little(start - 4) : big(start - 4));
    default:
      return 0;
  }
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
void refuse_uncounted_samples(const SoundFile& file, std::int64_t frame_bytes) {
  const std::int64_t end = file.position() + file.info.frames * frame_bytes;
  const std::int64_t rest = file.length() - end;
  // Some programs fill up the last block of the disk.
  constexpr std::int64_t most_padding = 4096;
  if (rest <= most_padding) return;
  // There may be a part of a frame, and a byte of padding.
  const std::string next = file.bytes_at(end, std::min(frame_bytes + 8, most_padding));
  for (std::size_t skipped = 0; skipped < next.size(); ++skipped) {
    if (starts_chunk(std::string_view(next).substr(skipped), rest)) return;
  }
  file.throw_error(fmt::format(
      "its header counts {} samples, but {} more seem to follow, as in an unfinished recording. "
      "`sox --ignore-length IN OUT` keeps them, and `sox IN OUT` drops them",
      file.info.frames, rest / frame_bytes));
}

/// A recording of a broadcast has no end mark, so any whole page may be the last.
void require_one_whole_stream(const SoundFile& file) {
  constexpr std::size_t header = 27;
  constexpr std::size_t serial_number = 14;
  constexpr std::int64_t longest_page = 1 << 16;
  const std::string tail =
      file.bytes_at(std::max<std::int64_t>(file.length() - longest_page, 0), longest_page);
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
  if (page.substr(serial_number, 4) != file.bytes_at(serial_number, 4)) {
    file.throw_error("it holds several Ogg streams; save each as a file of its own");
  }
}

/// From a frame's header. 0 for other bytes, and for a free bit rate.
int mpeg_frame_bytes(std::int64_t header) {
  // By the header's index, in units of 8 kbit/s: MPEG-1's layers I to III, MPEG-2's I, and its
  // others.
  static constexpr std::uint8_t bit_rates[5][16]{
      {0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56},
      {0, 4, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48},
      {0, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40},
      {0, 4, 6, 7, 8, 10, 12, 14, 16, 18, 20, 22, 24, 28, 32},
      {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20}};
  const auto field = [&](int shift, int bits) {
    return static_cast<int>(header >> shift) & ((1 << bits) - 1);
  };
  const int halvings = std::array{2, -1, 1, 0}.at(field(19, 2));
  const int layer = 4 - field(17, 2);
  const int rate = std::array{44100, 48000, 32000, 0}.at(field(10, 2));
  if (field(21, 11) != 0x7ff || halvings < 0 || layer == 4 || rate == 0) return 0;
  const int bit_rate = bit_rates[halvings == 0 ? layer - 1 : std::min(layer + 2, 4)][field(12, 4)];
  if (bit_rate == 0) return 0;
  const auto slots = [&](int samples) {
    return samples * 1000 * bit_rate / (rate >> halvings) + field(9, 1);
  };
  return layer == 1 ? 4 * slots(384 / 4) : slots(layer == 3 && halvings > 0 ? 576 : 1152);
}

/// The frames that a Xing, Info or VBRI tag in the first frame counts, or else 0.
std::int64_t tagged_frames(std::string_view first) {
  if (first.size() < 56) return 0;
  if (first.substr(36, 4) == "VBRI") return big_endian(first.substr(50, 4));
  const std::size_t tag = std::min(first.find("Xing"), first.find("Info"));
  return tag <= 38 && (first[tag + 7] & 1) != 0 ? big_endian(first.substr(tag + 8, 4)) : 0;
}

/// The place after any ID3 tags.
std::int64_t after_tags(const SoundFile& file, std::int64_t place) {
  while (true) {
    const std::string tag = file.bytes_at(place, 10);
    if (tag.starts_with("TAG")) {
      place += 128;
    } else if (tag.starts_with("ID3") && tag.size() == 10) {
      std::int64_t size = 0;
      for (const char byte : tag.substr(6)) size = size << 7 | (byte & 0x7f);
      place += 10 + size;
    } else {
      return place;
    }
  }
}

void require_whole_mpeg(const SoundFile& file) {
  std::int64_t place = after_tags(file, 0);
  const std::int64_t promised = tagged_frames(file.bytes_at(place, 56));
  std::int64_t frames = 0;
  const auto kind_of = [](std::int64_t header) {
    constexpr int version_layer_and_rate = 0x1e0c00;
    constexpr int mono = 0xc0;
    return std::pair{header & version_layer_and_rate, (header & mono) == mono};
  };
  const auto first_kind = kind_of(big_endian(file.bytes_at(place, 4)));
  while (true) {
    const std::int64_t header = big_endian(file.bytes_at(place, 4));
    const int bytes = mpeg_frame_bytes(header);
    if (bytes == 0) break;
    if (kind_of(header) != first_kind) {
      file.throw_error(
          "its rate or channels change on the way; save each part as a file of its own");
    }
    if (place + bytes > file.length()) file.throw_error("it is cut short, inside an MPEG frame");
    place = after_tags(file, place + bytes);
    ++frames;
  }
  // Frames may go on after bytes that are neither a frame nor a tag.
  const bool ended = place + 4 > file.length() || file.bytes_at(place, 4) == "APET";
  if (frames < promised && ended) {
    file.throw_error(
        fmt::format("it is cut short, with {} of its {} MPEG frames", frames, promised));
  }
  // The tag's own frame may or may not be counted.
  if (promised > 0 && frames > promised + 1) {
    file.throw_error(
        fmt::format("its header counts {} MPEG frames, but it has {}, as when files are joined; "
                    "save each part as a file of its own",
                    promised, frames - 1));
  }
}

}  // namespace

std::unique_ptr<SoundFile> open_to_the_end(const Path& path) {
  auto file = std::make_unique<SoundFile>(path);
  // With no tag, the guess is that all frames are as long as the first. No two differ by this much.
  constexpr int widest_ratio = 64;
  if (file->container() == SF_FORMAT_MPEG &&
      tagged_frames(file->bytes_at(after_tags(*file, 0), 56)) == 0) {
    file->overstate_length(widest_ratio);
  }
  return file;
}

void require_whole(const SoundFile& file) {
  if (file.container() == SF_FORMAT_OGG) return require_one_whole_stream(file);
  if (file.container() == SF_FORMAT_MPEG) return require_whole_mpeg(file);
  if (const std::int64_t promised = promised_length(file); promised > file.length()) {
    file.throw_error(fmt::format("it is cut short, with {} of the {} bytes that it should have",
                                 file.length(), promised));
  }
  const std::int64_t frame_bytes = stored_bytes(file.encoding()) * file.info.channels;
  if (frame_bytes > 0 && has_chunks(file)) refuse_uncounted_samples(file, frame_bytes);
}

}  // namespace kiln
