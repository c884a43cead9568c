#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/resample/converter.hpp"
#include "host/resample/encoder.hpp"
#include "host/resample/output.hpp"
#include "host/run/item_files.hpp"
#include "host/run/job.hpp"

namespace kiln::resample {

/// Streams one signal through a converter, into the result and its audio file.
template <class Real>
class SignalTask final : public Task {
 public:
  SignalTask(const Settings& settings, const Signal& signal, Converter<Real>& converter,
             const ItemFiles& files);

  /// Does all the work now, and returns the engine's seconds. After it, only finish() is called.
  double convert_whole();
  /// Hands over what is left, once the signal has ended.
  void finish(Sink& sink, FileRows& rows);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& archive) override;

 private:
  struct Piece {
    Range range;
    LargeVector<Real> samples;
  };

  /// Converts one block, or ends the signal.
  void step();
  void convert_block();
  bool clips() const;
  void end(std::string error);
  void hand_over(Sink& sink);

  const Settings& settings_;
  const Signal& signal_;
  Converter<Real>& converter_;
  const ItemFiles& files_;

  std::int64_t next_ = 0;
  Levels levels_;

  std::unique_ptr<Source<Real>> source_;
  std::optional<Encoder> encoder_;
  std::vector<Piece> pieces_;
  double seconds_ = 0;
  bool ended_ = false;
  bool whole_ = false;  ///< All samples were computed.
  std::string error_;
};

/// Consecutive signals that one thread converts as they are loaded, beside other such threads.
template <class Real>
class ShortSignalsTask final : public Task {
 public:
  /// `at_once` is how many such tasks share the machine. The converter is not kept.
  ShortSignalsTask(const Settings& settings, std::span<const Signal> signals,
                   Converter<Real>& converter, const ItemFiles& files, int at_once);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& /*archive*/) override {}

 private:
  std::deque<SignalTask<Real>> tasks_;
  double seconds_ = 0;
  bool keeps_samples_;
};

}  // namespace kiln::resample
