#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/core/files.hpp"

// Audio files, through libsndfile. A frame is one sample of each channel.
namespace kiln {

struct AudioInfo {
  std::int64_t frames = 0;
  int channels = 0;
  int rate = 0;
  std::vector<int> speakers;  ///< libsndfile's code for each channel's, if the file names them.
};

class SoundFile;

/// Whatever libsndfile reads. Anything wrong with the file is an InputError.
class AudioReader {
 public:
  explicit AudioReader(Path path);
  AudioReader(const AudioReader&) = delete;
  AudioReader& operator=(const AudioReader&) = delete;
  ~AudioReader();

  /// Where the header's length cannot be trusted, this decodes the file to count its frames.
  AudioInfo describe();
  /// The bits of each sample if they are stored as integers, or else 0.
  int integer_bits() const;
  /// Whether reading as std::int16_t, which is the fastest, loses nothing.
  bool has_16_bits() const;
  /// False for codecs that give other samples after a seek. Reading them skips ahead by decoding,
  /// and goes back by starting again.
  bool seeks_exactly() const;

  /// Interleaved, as std::int16_t, or as float or double with a full scale of 1.
  template <class T>
  void read(std::int64_t first, std::int64_t count, T* frames);

 private:
  void go_to(std::int64_t frame);
  /// Returns the frames skipped, which are fewer at the end of the file.
  std::int64_t skip(std::int64_t count);

  Path path_;
  std::unique_ptr<SoundFile> file_;
  std::int64_t position_ = 0;
};

enum class Container : std::uint8_t { wav, rf64, flac, aiff };
enum class SampleFormat : std::uint8_t { pcm16, pcm24, pcm32, float32, float64 };

struct AudioFormat {
  Container container = Container::wav;
  SampleFormat samples = SampleFormat::float32;

  int bits() const;
  bool is_integer() const { return samples < SampleFormat::float32; }
  /// Whether a writer can take up a file that another has left.
  bool can_continue() const { return container != Container::flac; }
  /// Why such a file cannot be written, if it cannot.
  std::optional<std::string> obstacle(const AudioInfo& info) const;
};

/// The same frames always give the same bytes. A WAV file too long for its header becomes RF64.
class AudioWriter {
 public:
  /// Keeps the first `frames_written` frames, which an earlier writer has put in the file.
  AudioWriter(const Path& path, AudioFormat format, const AudioInfo& info,
              std::int64_t frames_written = 0);
  AudioWriter(const AudioWriter&) = delete;
  AudioWriter& operator=(const AudioWriter&) = delete;
  ~AudioWriter();

  /// Interleaved, in the format's own type. 24-bit samples are the top of a std::int32_t.
  void write(const void* frames, std::int64_t count);
  void close();

 private:
  AudioFormat format_;
  std::int64_t unflushed_ = 0;  ///< Samples.
  std::unique_ptr<SoundFile> file_;
};

}  // namespace kiln
