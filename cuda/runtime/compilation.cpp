#include "cuda/runtime/compilation.hpp"

#include <nvrtc.h>

#include <algorithm>

#include "cuda/runtime/shared_library.hpp"

namespace kiln::cuda {
namespace {

/// Loaded on first use, so that nothing else needs it to be installed.
const SharedLibrary& nvrtc() {
  static const SharedLibrary library({KILN_NVRTC_NAME, KILN_NVRTC_FOLDER "/" KILN_NVRTC_NAME});
  return library;
}

void check(nvrtcResult status) {
  if (status == NVRTC_SUCCESS) return;
  throw std::runtime_error(std::string("NVRTC: ") +
                           KILN_FROM(nvrtc(), nvrtcGetErrorString)(status));
}

/// The newest that NVRTC knows, of those that the GPU can run.
int nearest_capability(int capability) {
  int count = 0;
  check(KILN_FROM(nvrtc(), nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check(KILN_FROM(nvrtc(), nvrtcGetSupportedArchs)(known.data()));
  std::erase_if(known, [&](int other) { return other > capability; });
  return known.empty() ? capability : std::ranges::max(known);
}

std::string fetch(nvrtcProgram program, decltype(nvrtcGetPTXSize)* get_size,
                  decltype(nvrtcGetPTX)* get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

}  // namespace

Compilation compile(const std::string& source, int capability, std::vector<std::string> options) {
  const int target = nearest_capability(capability);
  options.push_back((target == capability ? "-arch=sm_" : "-arch=compute_") +
                    std::to_string(target));
  std::vector<const char*> arguments(options.size());
  std::ranges::transform(options, arguments.begin(), &std::string::c_str);

  nvrtcProgram program = nullptr;
  check(KILN_FROM(nvrtc(), nvrtcCreateProgram)(&program, source.c_str(), "kiln.cu", 0, nullptr,
                                               nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtcDestroyProgram)*> owner(
      &program, KILN_FROM(nvrtc(), nvrtcDestroyProgram));
  const nvrtcResult status = KILN_FROM(nvrtc(), nvrtcCompileProgram)(
      program, static_cast<int>(arguments.size()), arguments.data());
  Compilation result{.log = fetch(program, KILN_FROM(nvrtc(), nvrtcGetProgramLogSize),
                                  KILN_FROM(nvrtc(), nvrtcGetProgramLog))};
  if (status == NVRTC_ERROR_COMPILATION) return result;
  check(status);
  result.binary =
      target == capability
          ? fetch(program, KILN_FROM(nvrtc(), nvrtcGetCUBINSize), KILN_FROM(nvrtc(), nvrtcGetCUBIN))
          : fetch(program, KILN_FROM(nvrtc(), nvrtcGetPTXSize), KILN_FROM(nvrtc(), nvrtcGetPTX));
  return result;
}

}  // namespace kiln::cuda
