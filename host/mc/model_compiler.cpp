#include "host/mc/model_compiler.hpp"

#include <atomic>
#include <charconv>
#include <future>
#include <sstream>

#include "host/core/error.hpp"
#include "host/core/log.hpp"
#include "host/core/stopwatch.hpp"
#include "host/core/text.hpp"
#include "host/mc/cpu_compiler.hpp"
#include "host/mc/model_cache.hpp"
#include "host/mc/model_source.hpp"

namespace kiln::mc {
namespace {

std::vector<std::string> gpu_options(const SampleSettings& settings) {
  // The two diagnostics are for a function that ends without returning its value.
  std::vector<std::string> options{"-std=c++20", "-default-device", "-diag-error=117,940"};
  if (settings.single)
    options.insert(options.end(), {"-ftz=true", "-prec-div=false", "-prec-sqrt=false"});
  // A short step is quick only with many warps in flight, and with shared histograms they must all
  // fit in one block.
  if (settings.short_steps() && settings.team == 1) {
    options.emplace_back(settings.single ? "-maxrregcount=64" : "-maxrregcount=96");
  }
  return options;
}

struct Attempt {
  Binaries binaries;  ///< None if the source has errors.
  std::string log;
};

Attempt compile_variant(const SampleSettings& settings, const Backend& backend,
                        const Variant& variant) {
  const std::string source = model_source(settings, variant);
  const int capability = backend.gpu ? backend.gpu->capability : 0;
  const Stopwatch compiling;
  std::atomic<bool> afresh = false;
  const auto compile = [&](const std::vector<std::string>& options) {
    return cached(fmt::format("{} {}\n{}", capability, join(options, " "), source), [&] {
      afresh = true;
      if constexpr (cuda::built_in) {
        if (backend.gpu) return cuda::compile(source, capability, options);
      }
      return compile_for_cpu(source, options);
    });
  };
  auto options = backend.gpu ? gpu_options(settings) : cpu_compiler_command();
  std::vector<std::future<Compilation>> parts;
  parts.push_back(std::async(std::launch::async, compile, options));
  if (backend.gpu) {
    options.emplace_back("-DKILN_START");
    parts.insert(parts.begin(), std::async(std::launch::async, compile, options));
  }
  Binaries binaries;
  for (auto& part : parts) {
    const Compilation compiled = part.get();
    if (compiled.binary.empty()) return {.log = compiled.log};
    binaries.push_back(compiled.binary);
  }
  if (afresh) log::note(fmt::format("compiled the model in {:.2f} s", compiling.seconds()));
  return {binaries};
}

/// GCC writes "file:12:", and NVRTC "file(12)" or "line 12 of file". 0 if there is none.
int model_line_in(std::string_view message) {
  const std::size_t at = message.find(model_file);
  if (at == std::string_view::npos) return 0;
  const std::size_t spelled = message.rfind("at line ", at);
  const std::size_t digits = spelled != std::string_view::npos
                                 ? spelled + 8
                                 : std::min(at + model_file.size() + 1, message.size());
  int line = 0;
  std::from_chars(message.data() + digits, message.data() + message.size(), line);
  return line;
}

/// What may lie behind a compiler's complaint.
std::string hint(const Model& model, std::string_view complaint) {
  const auto says = [&](std::string_view words) {
    return complaint.find(words) != std::string_view::npos;
  };
  if (says("operator") && says("Array<"))
    return ". This is an array, and arithmetic takes single numbers: index it in a loop";
  if (!says("declar") && !says("undefined")) return "";
  if (says("_rng"))
    return ". Only model.generated draws random numbers, with the functions in docs/mc-models.md";
  if (says("_lpdf") || says("_lpmf"))
    return ". docs/mc-models.md lists the densities. Those of counts end in _lpmf";
  return model.data_names.empty() ? ". The model has no data or constants"
                                  : ". The data and constants are " + join(model.data_names, ", ");
}

/// The first error, at the model's line that it is on or that led to it.
std::string describe_error(const Model& model, const std::string& log) {
  std::istringstream messages(log);
  std::string complaint;
  int line = 0;
  for (std::string message; std::getline(messages, message) && (complaint.empty() || line == 0);) {
    if (message.find("warning") != std::string::npos) continue;
    if (const int named = model_line_in(message); named > 0) line = named;
    const std::size_t error = message.find("error");
    if (!complaint.empty() || error == std::string::npos) continue;
    const std::size_t colon = message.find(": ", error);
    complaint = colon == std::string::npos ? message : message.substr(colon + 2);
  }
  if (complaint.empty()) fail("the compiler failed: {:.2000}", log);
  return blame_line(model, line, fmt::format("{:.600}{:.600}", complaint, hint(model, complaint)));
}

}  // namespace

std::string blame_line(const Model& model, int line, const std::string& complaint) {
  const int piece = line / piece_lines - 1;
  if (piece >= 0 && piece < std::ssize(model.code))
    return model.code[piece].blame(line % piece_lines, complaint);
  return model.code[Model::density].key + ": " + complaint;
}

Binaries compile_model(const SampleSettings& settings, const Backend& backend) {
  const bool gpu = backend.gpu.has_value();
  Variant variant{gpu, gpu ? 1 : vector_bytes() / settings.scalar_bytes(), gpu ? settings.team : 1};
  Attempt fast = compile_variant(settings, backend, variant);
  if (!fast.binaries.empty()) return fast.binaries;

  // Its errors are the clearest, too.
  variant.lanes = 1;
  const Attempt plain = compile_variant(settings, backend, {gpu, 1, variant.team, true});
  if (plain.binaries.empty()) refuse("{}", describe_error(settings.model, plain.log));
  const std::string obstacle = describe_error(settings.model, fast.log);
  if (!gpu && settings.hamiltonian()) fast = compile_variant(settings, backend, variant);
  const Binaries& slower = settings.hamiltonian() ? fast.binaries : plain.binaries;
  if (!slower.empty()) {
    log::note(fmt::format("the model runs in a slower form, for this reason: {}", obstacle));
    return slower;
  }
  refuse(
      "{}\nThe model cannot be differentiated. Whatever depends on a parameter must be a `real`, "
      "never a "
      "double, and arrays of them must fit a thread's stack. Or set sampler.method = "
      "\"metropolis\", which needs no gradient",
      obstacle);
}

}  // namespace kiln::mc
