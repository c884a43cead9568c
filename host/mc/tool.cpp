#include "host/mc/tool.hpp"

#include "host/mc/sample_job.hpp"
#include "host/mc/session_job.hpp"

namespace kiln::mc {
namespace {

bool samples(const Setting& config) {
  config.keys({"task", "seed", "sessions", "model", "sampler", "histogram", "output"});
  config["output"].keys({"arrays"});
  const char* usual = config["sessions"].given() ? "sessions" : "sample";
  return config["task"].otherwise(usual).choice({"sample", "sessions"}) == "sample";
}

}  // namespace

Tool tool() {
  return {
      .name = "kiln-mc",
      .summary =
          "Samples a density that you write in C++ with many chains, or simulates reward sessions.",
      .example =
#include "mc_example.toml"
          ,
      .read_job =
          [](const Setting& config) {
            return samples(config) ? read_sample_job(config) : read_session_job(config);
          },
      .read_finish =
          [](const Setting& config) {
            return samples(config) ? summarise_chains : summarise_sessions;
          }};
}

}  // namespace kiln::mc
