#include "host/io/audio.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "host/core/error.hpp"
#include "host/io/audio_file.hpp"
#include "host/io/audio_length.hpp"

namespace kiln {

namespace {

int library_encoding(SampleFormat samples) {
  constexpr std::array encodings{SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32,
                                 SF_FORMAT_FLOAT, SF_FORMAT_DOUBLE};
  return encodings.at(static_cast<std::size_t>(samples));
}

/// Lengths in WAV and AIFF headers have 32 bits.
bool outgrows_header(AudioFormat format, const AudioInfo& info) {
  constexpr std::int64_t header_room = 1 << 16;
  return info.frames * info.channels * (format.bits() / 8) > (std::int64_t{1} << 32) - header_room;
}

int library_container(AudioFormat format, const AudioInfo& info) {
  if (format.container == Container::flac) return SF_FORMAT_FLAC;
  if (format.container == Container::aiff) return SF_FORMAT_AIFF;
  if (format.container == Container::rf64 || outgrows_header(format, info)) return SF_FORMAT_RF64;
  return info.channels > 2 ? SF_FORMAT_WAVEX : SF_FORMAT_WAV;
}

int bytes_of(const std::vector<int>& values) {
  return static_cast<int>(values.size() * sizeof(int));
}

}  // namespace

AudioReader::AudioReader(Path path) : path_(std::move(path)), file_(open_to_the_end(path_)) {}

AudioReader::~AudioReader() = default;

AudioInfo AudioReader::describe() {
  go_to(0);
  require_whole(*file_);
  AudioInfo info{file_->info.frames, file_->info.channels, file_->info.samplerate};
  info.speakers.resize(info.channels);
  if (sf_command(file_->get(), SFC_GET_CHANNEL_MAP_INFO, info.speakers.data(),
                 bytes_of(info.speakers)) != SF_TRUE) {
    info.speakers.clear();
  }
  if (info.frames == SF_COUNT_MAX || file_->container() == SF_FORMAT_MPEG) {
    info.frames = skip(SF_COUNT_MAX);
  }
  return info;
}

int AudioReader::integer_bits() const {
  const int encoding = file_->encoding();
  if (encoding == SF_FORMAT_ULAW || encoding == SF_FORMAT_ALAW) return 16;
  if (encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE) return 0;
  return 8 * stored_bytes(encoding);
}

bool AudioReader::has_16_bits() const { return file_->encoding() == SF_FORMAT_PCM_16; }

bool AudioReader::seeks_exactly() const {
  return stored_bytes(file_->encoding()) > 0 && file_->info.seekable != 0 &&
         file_->info.frames != SF_COUNT_MAX;
}

std::int64_t AudioReader::skip(std::int64_t count) {
  constexpr std::int64_t step = 4096;
  std::vector<float> frames(step * file_->info.channels);
  std::int64_t skipped = 0;
  for (std::int64_t read = 1; read > 0 && skipped < count; skipped += read) {
    read = sf_readf_float(file_->get(), frames.data(), std::min(step, count - skipped));
    file_->check();
  }
  position_ += skipped;
  return skipped;
}

void AudioReader::go_to(std::int64_t frame) {
  if (frame == position_) return;
  if (seeks_exactly()) {
    position_ = sf_seek(file_->get(), frame, SEEK_SET);
  } else {
    if (frame < position_) {
      file_ = open_to_the_end(path_);
      position_ = 0;
    }
    skip(frame - position_);
  }
  if (position_ != frame) {
    file_->throw_error(fmt::format("it is damaged or cut short before sample {}", frame));
  }
}

template <class T>
void AudioReader::read(std::int64_t first, std::int64_t count, T* frames) {
  go_to(first);
  if constexpr (std::is_same_v<T, std::int16_t>) {
    position_ += sf_readf_short(file_->get(), frames, count);
  } else if constexpr (std::is_same_v<T, float>) {
    position_ += sf_readf_float(file_->get(), frames, count);
  } else {
    position_ += sf_readf_double(file_->get(), frames, count);
  }
  file_->check();
  if (position_ != first + count) {
    file_->throw_error(fmt::format("it is damaged or cut short at sample {}", position_));
  }
}

template void AudioReader::read(std::int64_t, std::int64_t, std::int16_t*);
template void AudioReader::read(std::int64_t, std::int64_t, float*);
template void AudioReader::read(std::int64_t, std::int64_t, double*);

int AudioFormat::bits() const { return 8 * stored_bytes(library_encoding(samples)); }

std::optional<std::string> AudioFormat::obstacle(const AudioInfo& info) const {
  const bool flac = container == Container::flac;
  if (const int most = flac ? 8 : 1024; info.channels > most) {
    return fmt::format("{} holds at most {} channels, and the signal has {}",
                       flac ? "FLAC" : "audio", most, info.channels);
  }
  // These are the rates of FLAC's streamable subset, to which libsndfile keeps.
  if (flac && (info.rate > 655350 || (info.rate > 65535 && info.rate % 10 != 0))) {
    return fmt::format("FLAC has no rate of {} Hz; write WAV", info.rate);
  }
  if (container == Container::aiff && outgrows_header(*this, info)) {
    return "AIFF holds at most 4 GiB; write WAV or FLAC";
  }
  return std::nullopt;
}

AudioWriter::AudioWriter(const Path& path, AudioFormat format, const AudioInfo& info,
                         std::int64_t frames_written)
    : format_(format),
      file_(std::make_unique<SoundFile>(
          path,
          SF_INFO{.samplerate = info.rate,
                  .channels = info.channels,
                  .format = library_container(format, info) | library_encoding(format.samples)},
          format.can_continue())) {
  // That chunk holds the time of day. RF64 has none, unless it is asked to leave it out.
  if (file_->container() != SF_FORMAT_RF64) {
    sf_command(file_->get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  }
  if (std::vector<int> speakers = info.speakers; !speakers.empty()) {
    sf_command(file_->get(), SFC_SET_CHANNEL_MAP_INFO, speakers.data(), bytes_of(speakers));
  }
  // Settles the header's length, and gives an empty FLAC file a header at all.
  sf_command(file_->get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
  if (format.can_continue()) file_->continue_from(frames_written);
  file_->check();
}

AudioWriter::~AudioWriter() = default;

void AudioWriter::write(const void* frames, std::int64_t count) {
  SNDFILE* file = file_->get();
  std::int64_t written = 0;
  if (format_.samples == SampleFormat::pcm16) {
    written = sf_writef_short(file, static_cast<const std::int16_t*>(frames), count);
  } else if (format_.is_integer()) {
    written = sf_writef_int(file, static_cast<const std::int32_t*>(frames), count);
  } else if (format_.samples == SampleFormat::float32) {
    written = sf_writef_float(file, static_cast<const float*>(frames), count);
  } else {
    written = sf_writef_double(file, static_cast<const double*>(frames), count);
  }
  file_->check();
  if (written != count) file_->throw_error("not all samples were written");
  constexpr std::int64_t flush_samples = 1 << 22;
  unflushed_ += count * file_->info.channels;
  if (unflushed_ < flush_samples) return;
  file_->start_flushing();
  unflushed_ = 0;
}

void AudioWriter::close() { file_->close(); }

}  // namespace kiln
