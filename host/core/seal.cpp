#include "host/core/seal.hpp"

#include <array>

#include "host/core/checksum.hpp"
#include "host/core/error.hpp"

namespace kiln {
namespace {

using Trailer = std::array<std::uint64_t, 2>;

constexpr std::uint64_t mark = 0x4c4145534e4c494b;  // "KILNSEAL"

}  // namespace

void seal_file(const SystemFile& file) {
  const Trailer trailer{mark, checksum(file, file.size())};
  file.write(file.size(), std::as_bytes(std::span(trailer)));
}

Seal check_seal(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  Trailer trailer{};
  const std::int64_t size = file.size() - std::int64_t{sizeof trailer};
  if (size >= 0) file.read(size, std::as_writable_bytes(std::span(trailer)));
  if (trailer[0] != mark) return Seal::absent;
  return trailer[1] == checksum(file, size) ? Seal::intact : Seal::broken;
}

void require_seal(const Path& path) {
  if (check_seal(path) != Seal::intact) {
    refuse("{} is damaged: its checksum does not match", path.string());
  }
}

}  // namespace kiln
