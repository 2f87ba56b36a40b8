// Every row of vectors.tsv and spark/expected.tsv, through each source and algorithm.
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "check.h"
#include "split.h"

namespace {

using Bytes = std::vector<uint8_t>;
using Row = std::vector<std::string>;

Bytes read_file(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  CHECK(file.is_open());
  return Bytes(std::istreambuf_iterator<char>(file), {});
}

std::vector<Row> read_table(const std::string &path) {
  std::ifstream file(path);
  std::vector<Row> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) rows.push_back(split(line, '\t'));
  CHECK(!rows.empty());
  return rows;
}

// Both tables end in the columns crc32, crc32c and adler32. `source` is what both calls take after the algorithm.
template <class Compute, class Verify, class... Source>
void check_row(const Row &row, Compute compute, Verify verify, Source... source) {
  auto column = row.end() - 3;
  for (uint32_t algorithm : {SHUFFLE_SEAL_CRC32, SHUFFLE_SEAL_CRC32C, SHUFFLE_SEAL_ADLER32}) {
    const std::string &text = *column++;
    const bool present = text != "none";
    const uint32_t value = present ? std::stoul(text, nullptr, 16) : 0;
    shuffle_seal_checksum found = {~value, !present};
    CHECK_OK(compute(algorithm, source..., &found));
    check_at(found.value == value && found.present == present, __FILE__, __LINE__, (row[0] + " is " + text).c_str());
    CHECK_OK(verify(algorithm, source..., found));
    CHECK_FAILS(verify(algorithm, source..., {value, !present}), SHUFFLE_SEAL_MISMATCH, text.c_str());
    CHECK(verify(algorithm, source..., {value ^ 1, present}) == (present ? SHUFFLE_SEAL_MISMATCH : SHUFFLE_SEAL_OK));
  }
}

void check_lengths(const Row &row, const std::vector<int64_t> &lengths) {
  check_row(row, shuffle_seal_of_lengths, shuffle_seal_verify_lengths, lengths.data(), lengths.size());
}

void check_sizes(const Row &row, const Bytes &sizes) {
  check_row(row, shuffle_seal_of_compressed_sizes, shuffle_seal_verify_compressed_sizes, sizes.data(), sizes.size());
}

void check_empty_blocks(const Row &row, const Bytes &bitmap, size_t partitions) {
  check_row(row, shuffle_seal_of_empty_blocks, shuffle_seal_verify_empty_blocks, bitmap.data(), bitmap.size(),
            partitions);
}

void check_index(const Row &row, const Bytes &index) {
  check_row(row, shuffle_seal_of_index, shuffle_seal_verify_index, index.data(), index.size());
}

void append_little_endian(Bytes &bytes, size_t value, int width) {
  for (int i = 0; i < width; i++) bytes.push_back(value >> 8 * i);
}

// The positions of the zeros, in Roaring's portable format without runs.
Bytes empty_blocks(const Bytes &sizes) {
  const size_t span = 1 << 16, count = sizes.size();
  const uint8_t *size = sizes.data();
  Bytes descriptions, containers;
  std::vector<size_t> starts;
  for (size_t first = 0; first < count; first += span) {
    uint8_t bits[span / 8] = {};
    size_t cardinality = 0;
    Bytes values;
    for (size_t low = 0; low < span && first + low < count; low++) {
      if (size[first + low] != 0) continue;
      bits[low / 8] |= 1 << low % 8;
      if (++cardinality <= 4096) append_little_endian(values, low, 2);
    }
    if (cardinality == 0) continue;
    if (cardinality > 4096) values.assign(std::begin(bits), std::end(bits));
    append_little_endian(descriptions, first / span, 2);
    append_little_endian(descriptions, cardinality - 1, 2);
    starts.push_back(containers.size());
    containers.insert(containers.end(), values.begin(), values.end());
  }
  Bytes bitmap;
  append_little_endian(bitmap, 12346, 4);
  append_little_endian(bitmap, starts.size(), 4);
  bitmap.insert(bitmap.end(), descriptions.begin(), descriptions.end());
  for (size_t start : starts) append_little_endian(bitmap, 8 + 8 * starts.size() + start, 4);
  bitmap.insert(bitmap.end(), containers.begin(), containers.end());
  return bitmap;
}

// In a batch, between statuses without data.
void check_batch(const Row &row, const Bytes &sizes) {
  const Bytes zeros(sizes.size());
  const uint8_t *statuses[] = {zeros.data(), sizes.data(), zeros.data()};
  shuffle_seal_checksum found[3] = {{1, true}, {1, true}, {1, true}};
  CHECK_OK(shuffle_seal_of_each_compressed_sizes(SHUFFLE_SEAL_ADLER32, statuses, 3, sizes.size(), found));
  CHECK(!found[0].present && !found[2].present);
  CHECK(row.back() == "none" ? !found[1].present : found[1].value == std::stoul(row.back(), nullptr, 16));
}

void check_vector(const Row &row) {
  const size_t partitions = std::stoul(row[1]);
  Bytes sizes(partitions);
  std::vector<int64_t> lengths(partitions);
  for (const std::string &range : split(row[2], ',')) {
    size_t first = 0, end = 0, step = 1;
    if (sscanf(range.c_str(), "%zu..%zu/%zu", &first, &end, &step) == 1) end = first + 1;
    for (size_t i = first; i < end; i += step) {
      sizes.at(i) = 1 << i % 8;
      lengths.at(i) = int64_t{1} << i % 40;
    }
  }
  Bytes index(8 * (partitions + 1));
  uint64_t offset = 0;
  for (size_t i = 0; i < partitions; i++) {
    const uint64_t big_endian = __builtin_bswap64(offset += lengths[i]);
    memcpy(&index[8 * (i + 1)], &big_endian, 8);
  }
  check_lengths(row, lengths);
  check_sizes(row, sizes);
  check_batch(row, sizes);
  check_empty_blocks(row, empty_blocks(sizes), partitions);
  check_index(row, index);
}

void check_spark_output(const Row &row, const std::string &stem) {
  const size_t partitions = std::stoul(row[2]);
  const Bytes index = read_file(stem + ".index");
  check_index(row, index);

  std::vector<int64_t> offsets(partitions + 1), lengths;
  for (size_t i = 0; i < index.size(); i++) offsets.at(i / 8) = offsets.at(i / 8) << 8 | index[i];
  for (size_t i = 0; i < partitions; i++) lengths.push_back(offsets[i + 1] - offsets[i]);
  check_lengths(row, lengths);

  // Spark switches to HighlyCompressedMapStatus above 2,000 partitions.
  if (partitions > 2000) {
    check_empty_blocks(row, read_file(stem + ".roaring"), partitions);
  } else {
    check_sizes(row, read_file(stem + ".sizes"));
  }
}

}  // namespace

int main(int, char **argv) {
  const std::string data = argv[1];
  for (const Row &row : read_table(data + "/vectors.tsv")) check_vector(row);
  for (const Row &row : read_table(data + "/spark/expected.tsv")) check_spark_output(row, data + "/spark/" + row[0]);
}
