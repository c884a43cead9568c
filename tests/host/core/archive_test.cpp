#include "host/core/archive.hpp"

#include <unistd.h>

#include <string>
#include <vector>

#include "support/catch.hpp"

namespace kiln {

TEST_CASE("an archive restores what was saved, and no damage to it goes unnoticed") {
  const Path path =
      std::filesystem::temp_directory_path() / fmt::format("kiln-archive-{}", getpid());
  int step = 7;
  std::vector<std::string> words{"one", "", "three"};
  {
    Archive archive(path, Archive::Mode::save);
    archive(step, words);
    archive.seal();
  }
  int restored_step = 0;
  std::vector<std::string> restored_words;
  Archive(path, Archive::Mode::restore)(restored_step, restored_words);
  CHECK(restored_step == step);
  CHECK(restored_words == words);

  const auto is_refused = [&] {
    return testing::has(
        testing::refusal([&] { const Archive archive(path, Archive::Mode::restore); }), "damaged");
  };
  const SystemFile file(path, SystemFile::Mode::write);
  for (std::int64_t offset = file.size() - 1; offset >= 0; --offset) {
    std::byte original{};
    file.read(offset, {&original, 1});
    const std::byte flipped = original ^ std::byte{4};
    file.write(offset, {&flipped, 1});
    CHECK(is_refused());
    file.write(offset, {&original, 1});
  }
  for (std::int64_t size = file.size() - 1; size >= 0; --size) {
    std::filesystem::resize_file(path, size);
    CHECK(is_refused());
  }
  std::filesystem::remove(path);
}

}  // namespace kiln
