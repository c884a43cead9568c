#include "host/mc/model_compiler.hpp"

#include <cstdlib>

#include "host/core/config.hpp"
#include "support/catch.hpp"

namespace kiln::mc {

#ifdef KILN_WITH_CUDA
namespace {

/// NVRTC needs no GPU.
std::string compile_for_gpu(const std::string& density, const std::string& sampler,
                            int capability) {
  setenv("KILN_CACHE", (std::filesystem::temp_directory_path() / "kiln-unit-tests").c_str(), 1);
  const Config config(fmt::format(R"(
[model]
parameters = [{{ name = "b", size = 2, type = "ordered" }}, {{ name = "s", lower = 0 }}]
data = {{ X = [[1, 2], [3, 4]], N = 100 }}
log_density = """
{}"""
derived = [{{ name = "d" }}]
generated = "d = normal_rng(b[0], s);"
[[histogram]]
name = "h"
variables = ["s", "d"]
bins = 9
range = [[0, 1], [0, 1]]
[sampler]
{})",
                                  density, sampler),
                      "job.toml");
  return compile_model(SampleSettings(config.root()),
                       {.gpu = cuda::Device{.capability = capability}})
      .back();
}

}  // namespace

TEST_CASE("models compile for old and new GPUs, with either sampler and any team") {
  const std::string density = R"(real lp = gamma_lpdf(s, s, 2);
      for (int i = 0; i < N; ++i) lp += normal_lpdf(i, dot(X[i % 2], b), sqrt(s));
      return s > 9 ? -INFINITY : lp;)";
  const std::string rows = density.substr(0, density.rfind("return")) + "return lp;";
  CHECK(testing::has(compile_for_gpu(density, "precision = 'float32'", 75), "kiln_advance"));
  CHECK(testing::has(compile_for_gpu(rows, "threads_per_chain = 128", 90), "kiln_advance"));
  CHECK(testing::has(compile_for_gpu(rows, "method = 'metropolis'", 999), ".entry kiln_advance"));
}

TEST_CASE("NVRTC's errors are traced to the config's line") {
  const auto refusal = [](const std::string& density) {
    return testing::refusal([&] { compile_for_gpu(density, "", 90); });
  };
  CHECK(testing::has(refusal("real lp = 0;\nreturn lp + q;"),
                     "job.toml:7: model.log_density, line 2"));
  CHECK(testing::has(refusal("real lp = 0;\nreturn normal_lpdf(X, 0, 1);\n"), "job.toml:7:"));
  CHECK(testing::has(refusal("real lp = s;"), "job.toml:6:"));
  CHECK(testing::has(refusal("double v = s;\nreturn v;"), "metropolis"));
}
#endif

}  // namespace kiln::mc
