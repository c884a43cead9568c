#define CATCH_CONFIG_RUNNER
#include <string_view>

#include "cuda/runtime/devices.hpp"
#include "support/catch.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (argc > 1 && std::string_view(argv[1]) == "[gpu]" && kiln::cuda::count_devices() == 0) {
    fmt::print("skipped: there is no GPU\n");
    return skipped;
  }
  return Catch::Session().run(argc, argv);
}
