// Prints the checksum of a Spark .index file, with the library's failures turned into exceptions.
#include <shuffle_seal.h>

#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

static std::optional<uint32_t> checksum_of(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path);
  const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});

  shuffle_seal_checksum checksum;
  if (shuffle_seal_of_index(SHUFFLE_SEAL_CRC32, bytes.data(), bytes.size(), &checksum) != SHUFFLE_SEAL_OK) {
    throw std::runtime_error(path + ": " + shuffle_seal_last_error());
  }
  return checksum.present ? std::optional(checksum.value) : std::nullopt;
}

int main(int argc, char **argv) try {
  if (argc != 2) throw std::runtime_error("usage: index_file FILE.index");
  if (const auto checksum = checksum_of(argv[1])) {
    std::cout << std::hex << std::setw(8) << std::setfill('0') << *checksum << '\n';
  } else {
    std::cout << "none\n";
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
