// The reaper on a local folder, and through both tables of callbacks.
#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "check.h"

namespace {

namespace fs = std::filesystem;

void a_local_folder_is_purged_in_two_phases() {
  fs::create_directories("root/app/0/0-0");
  fs::create_directories("outside/kept");
  fs::create_directory_symlink(fs::absolute("outside"), "root/link");
  shuffle_seal_reaper *reaper = nullptr;
  CHECK_FAILS(shuffle_seal_reaper_open("missing", &reaper), SHUFFLE_SEAL_IO, "missing");
  CHECK_OK(shuffle_seal_reaper_open("root", &reaper));
  CHECK_OK(shuffle_seal_reaper_purge(reaper, "app/0"));
  CHECK(!fs::exists("root/app/0"));
  CHECK_OK(shuffle_seal_reaper_purge(reaper, "app/0"));
  for (const char *path : {"", "../outside", "link/kept"}) {
    CHECK_FAILS(shuffle_seal_reaper_purge(reaper, path), SHUFFLE_SEAL_OUTSIDE_ROOT, "refusing");
  }
  CHECK_FAILS(shuffle_seal_reaper_purge(reaper, nullptr), SHUFFLE_SEAL_INVALID_ARGUMENT, "null");
  CHECK_OK(shuffle_seal_reaper_drain(reaper));
  CHECK(fs::is_empty("root/.shuffle-seal-trash-v1") && fs::exists("outside/kept"));
  shuffle_seal_reaper_free(reaper);
  shuffle_seal_reaper_free(nullptr);
}

void a_failed_delete_is_reported_and_resumed() {
  static const fs::path root = "hdfs";
  fs::create_directories(root / "app/0/0-0");
  std::atomic<int> delete_status = 13;
  const shuffle_seal_file_system file_system = {
      &delete_status,
      [](void *, const char *from, const char *to) {
        fs::create_directories((root / to).parent_path());
        fs::rename(root / from, root / to);
        return 0;
      },
      [](void *user_data, const char *path) {
        const int status = *static_cast<std::atomic<int> *>(user_data);
        if (status == 0) fs::remove_all(root / path);
        return status;
      },
      [](void *, const char *folder, shuffle_seal_names *names) {
        std::error_code missing;
        for (const auto &child : fs::directory_iterator(root / folder, missing)) {
          CHECK_OK(shuffle_seal_names_add(names, child.path().filename().c_str()));
        }
        return 0;
      },
  };
  shuffle_seal_reaper *reaper;
  shuffle_seal_reaper_status status;
  CHECK_OK(shuffle_seal_reaper_open_file_system(&file_system, &reaper));
  CHECK_OK(shuffle_seal_reaper_purge(reaper, "app/0"));
  CHECK_FAILS(shuffle_seal_reaper_drain(reaper), SHUFFLE_SEAL_CALLBACK_FAILED, "returned 13");
  CHECK_OK(shuffle_seal_reaper_get_status(reaper, &status));
  CHECK(status.pending == 1 && status.failures >= 3 && strstr(status.last_failure, "returned 13") != nullptr);
  shuffle_seal_reaper_free(reaper);

  delete_status = 0;
  CHECK_OK(shuffle_seal_reaper_open_file_system(&file_system, &reaper));
  CHECK_OK(shuffle_seal_reaper_drain(reaper));
  CHECK_OK(shuffle_seal_reaper_get_status(reaper, &status));
  CHECK(status.pending == 0 && status.last_failure[0] == 0 && fs::is_empty(root / ".shuffle-seal-trash-v1"));
  shuffle_seal_reaper_free(reaper);
}

struct Bucket {
  std::mutex mutex;
  std::set<std::string> keys;

  template <typename Change>
  static int change(void *self, Change apply) {
    auto &bucket = *static_cast<Bucket *>(self);
    const std::lock_guard lock(bucket.mutex);
    apply(bucket.keys);
    return 0;
  }
};

void an_object_store_loses_only_the_purged_prefix() {
  Bucket bucket;
  bucket.keys = {"app/0/1/data", "app/0/10/data"};
  shuffle_seal_object_store store = {
      &bucket,
      [](void *self, const char *key) { return Bucket::change(self, [&](auto &keys) { keys.insert(key); }); },
      [](void *self, const char *key) { return Bucket::change(self, [&](auto &keys) { keys.erase(key); }); },
      [](void *self, const char *prefix) {
        const std::string first = prefix;
        const auto erase = [&](auto &keys) { keys.erase(keys.lower_bound(first), keys.lower_bound(first + "\xff")); };
        return Bucket::change(self, erase);
      },
      [](void *, const char *, shuffle_seal_names *) { return 0; },
  };
  shuffle_seal_reaper *reaper;
  CHECK_OK(shuffle_seal_reaper_open_object_store(&store, &reaper));
  CHECK_OK(shuffle_seal_reaper_purge(reaper, "app/0/1"));
  CHECK_OK(shuffle_seal_reaper_drain(reaper));
  shuffle_seal_reaper_free(reaper);
  CHECK(bucket.keys == std::set<std::string>{"app/0/10/data"});

  store.put = nullptr;
  CHECK_FAILS(shuffle_seal_reaper_open_object_store(&store, &reaper), SHUFFLE_SEAL_INVALID_ARGUMENT, "`put` is null");
}

}  // namespace

int main() {
  a_local_folder_is_purged_in_two_phases();
  a_failed_delete_is_reported_and_resumed();
  an_object_store_loses_only_the_purged_prefix();
}
