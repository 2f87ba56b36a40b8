// A shuffle server's state: a gate and a folder for each shuffle.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "../abi.hpp"

class Shuffle {
 public:
  Shuffle(const std::filesystem::path& root, uint32_t id, shuffle_seal_reaper* reaper, bool fenced)
      : name_(std::to_string(id)), folder_(root / name_), reaper_(reaper), fenced_(fenced) {}

  // Returns the incarnation id. The gate decides whether to purge, so a late or repeated call is harmless.
  uint64_t advance(uint32_t epoch) {
    uint64_t incarnation = 0;
    check(shuffle_seal_gate_advance(gate_.get(), epoch, purge, this, &incarnation));
    if (!fenced_) {
      check(purge(this));
      std::lock_guard lock(mutex_);
      latest_epoch_ = epoch;
    }
    return incarnation;
  }

  void push(uint32_t epoch, int64_t block_id, const Bytes& block) {
    check(shuffle_seal_gate_admit_write(gate_.get(), fence(epoch)));
    // If the epoch ends right here, the block lands after the purge. That is what the filter is for.
    shuffle_seal_block_parts id;
    check(shuffle_seal_block_split(LAYOUT, block_id, &id));
    const auto length = static_cast<int32_t>(block.size());

    std::lock_guard lock(mutex_);
    const int64_t offset = append(file(id.partition, "data"), block);
    const shuffle_seal_index_record record{offset, length, length, NO_CRC, block_id, id.task};
    Bytes stored(SHUFFLE_SEAL_INDEX_RECORD_SIZE);
    check(shuffle_seal_index_record_write(&record, stored.data()));
    append(file(id.partition, "index"), stored);
  }

  void add_result(uint32_t epoch, uint64_t incarnation, const std::vector<int64_t>& block_ids) {
    check(shuffle_seal_gate_add_result(gate_.get(), fence(epoch), incarnation, block_ids.data(), block_ids.size()));
  }

  Bytes get_result(uint32_t epoch, uint64_t incarnation, uint32_t partition) {
    shuffle_seal_bytes bitmap;
    check(shuffle_seal_gate_get_result(gate_.get(), fence(epoch), incarnation, partition, partition + 1, &bitmap));
    const Owned<shuffle_seal_bytes> owner(&bitmap, [](auto* bytes) { shuffle_seal_bytes_free(*bytes); });
    return Bytes(bitmap.data, bitmap.data + bitmap.len);
  }

  // Files are read without the gate: a reader checks the index against the result.
  Bytes index(uint32_t partition) {
    std::ifstream in(file(partition, "index"), std::ios::binary);
    return Bytes(std::istreambuf_iterator<char>(in), {});
  }

  Bytes filtered_index(uint32_t partition, const std::vector<uint64_t>& tasks) {
    const auto filter = make(shuffle_seal_filter_new, shuffle_seal_filter_free, LAYOUT, tasks.data(), tasks.size());
    Bytes records = index(partition);
    size_t kept = 0;
    check(shuffle_seal_filter_retain_index(filter.get(), records.data(), records.size(), &kept));
    records.resize(kept);
    return records;
  }

  Bytes read(uint32_t partition, int64_t offset, uint32_t length) {
    Bytes block(length);
    std::ifstream in(file(partition, "data"), std::ios::binary);
    if (!in.seekg(offset).read(reinterpret_cast<char*>(block.data()), length)) {
      throw std::runtime_error("no block at " + std::to_string(offset) + " of " + file(partition, "data").string());
    }
    return block;
  }

 private:
  static constexpr int64_t NO_CRC = -1;

  // Only a rename: the reaper's thread does the deleting. The lock keeps a block and its record on the same side.
  static int purge(void* user_data) {
    auto& self = *static_cast<Shuffle*>(user_data);
    std::lock_guard lock(self.mutex_);
    return shuffle_seal_reaper_purge(self.reaper_, self.name_.c_str());
  }

  // Returns where the bytes start.
  static int64_t append(const std::filesystem::path& path, const Bytes& bytes) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream out(path, std::ios::binary | std::ios::app | std::ios::ate);
    const int64_t offset = out.tellp();
    if (!out.write(reinterpret_cast<const char*>(bytes.data()), bytes.size()).flush()) {
      throw std::runtime_error("cannot append to " + path.string());
    }
    return offset;
  }

  std::filesystem::path file(uint32_t partition, const std::string& kind) const {
    return folder_ / (std::to_string(partition) + "-" + std::to_string(partition)) / ("server." + kind);
  }

  // Tests switch the fence off to show the harm: every request then counts as one of the latest epoch.
  uint32_t fence(uint32_t epoch) {
    if (fenced_) return epoch;
    std::lock_guard lock(mutex_);
    return latest_epoch_;
  }

  const std::string name_;
  const std::filesystem::path folder_;
  shuffle_seal_reaper* const reaper_;
  const Owned<shuffle_seal_gate> gate_ = make(shuffle_seal_gate_new, shuffle_seal_gate_free, LAYOUT);
  const bool fenced_;
  std::mutex mutex_;
  uint32_t latest_epoch_ = 0;
};

class Store {
 public:
  // Opening the reaper also finishes the deletes that a killed server left.
  Store(const std::filesystem::path& root, bool fenced)
      : root_(root), reaper_(make(shuffle_seal_reaper_open, shuffle_seal_reaper_free, root.c_str())), fenced_(fenced) {}

  // After a restart this makes a new gate, which refuses the old assignment rather than answer "no blocks".
  Shuffle& shuffle(uint32_t id) {
    std::lock_guard lock(mutex_);
    return shuffles_.try_emplace(id, root_, id, reaper_.get(), fenced_).first->second;
  }

 private:
  const std::filesystem::path root_;
  const Owned<shuffle_seal_reaper> reaper_;
  const bool fenced_;
  std::mutex mutex_;
  std::map<uint32_t, Shuffle> shuffles_;
};
