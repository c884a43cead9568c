#pragma once

// The random numbers of transitions.

#include "cuda/maths/mc_elementary.hpp"

namespace kiln::mc {

/// The noise of `Steps` transitions, which share their calls of the generator. It is made in
/// float32 at either precision.
template <int Steps>
struct Noise {
  static constexpr int steps = Steps;
  static constexpr int pairs = divide_up(Steps * dimension, 2);
  static constexpr int calls = divide_up(2 * pairs + Steps, 4);

  Reals normals[2 * pairs];
  Reals log_uniforms[Steps];

  KILN_FORMULA Noise(const Launch& launch, Word first_chain, Word number) {
    const DoubleWord epoch = launch.first_step >> 32;
    Lanes<Word> words[4 * calls];
    KILN_UNROLL_UP_TO(4, calls)
    for (int call = 0; call < calls; ++call) {
      draw_words(launch, first_chain, (epoch * calls + call) << 32 | number, words + 4 * call);
    }
    KILN_UNROLL_UP_TO(8, pairs)
    for (int pair = 0; pair < pairs; ++pair) {
      draw_normals(words[2 * pair], words[2 * pair + 1], normals + 2 * pair);
    }
    KILN_EACH(step, Steps)
    log_uniforms[step] = convert<Scalar>(log_uniform(words[2 * pairs + step]));
  }

 private:
  KILN_FORMULA static void draw_words(const Launch& launch, Word first_chain, DoubleWord step,
                                      Lanes<Word>* words) {
    alignas(sizeof(Lanes<Word>)) Word drawn[4][lanes];
    KILN_KEEP_LOOP
    KILN_EACH_LANE(lane) {
      const RandomWords bits =
          random_words(launch.seed, launch.step_purpose, first_chain + lane, step);
      KILN_UNROLL
      for (int i = 0; i < 4; ++i) drawn[i][lane] = bits.word[i];
    }
    KILN_EACH(i, 4) words[i] = reinterpret_cast<const Lanes<Word>&>(drawn[i]);
  }

  KILN_FORMULA static Lanes<float> log_uniform(Lanes<Word> bits) {
    // As uniform_float(), but without a conversion: a number from 1 to 2, less 1 - 2^-24.
    return elementary::rough_log(same_bits<Lanes<float>>(bits >> 9 | 0x3F800000) - 0x1.fffffep-1F);
  }

  /// By Box and Muller, on half a turn. The random sign makes them exactly symmetric about 0.
  KILN_FORMULA static void draw_normals(Lanes<Word> first, Lanes<Word> second, Reals* pair) {
    const Lanes<float> size = elementary::rough_root(-2 * log_uniform(first));
    const auto radius = same_bits<Lanes<float>>(same_bits<Lanes<Word>>(size) ^ first << 31);
    const Lanes<float> angle =
        convert<float>(same_bits<Lanes<int>>(second)) * static_cast<float>(half_turn * 0x1p-32);
    pair[0] = convert<Scalar>(radius * elementary::quarter_sin(angle));
    pair[1] = convert<Scalar>(radius * elementary::quarter_cos(angle));
  }
};

}  // namespace kiln::mc
