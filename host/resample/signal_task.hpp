#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/resample/converter.hpp"
#include "host/resample/encoder.hpp"
#include "host/run/item_files.hpp"
#include "host/run/job.hpp"

namespace kiln::resample {

/// Streams one signal through a converter, into the result and its audio file.
template <class Real>
class SignalTask final : public Task {
 public:
  /// advance() uses `converter`.
  SignalTask(const Settings& settings, const Signal& signal, Converter<Real>& converter,
             const ItemFiles& files);

  /// Does all the work now, with another converter, and leaves advance() only to hand it over.
  /// `at_once` is how many signals share the machine.
  void convert_whole(Converter<Real>& converter, int at_once);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& archive) override;

 private:
  struct Piece {
    Range range;
    LargeVector<Real> samples;
  };

  /// Converts one block, or ends the signal.
  void step(Converter<Real>& converter);
  void convert_block(Converter<Real>& converter);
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

}  // namespace kiln::resample
