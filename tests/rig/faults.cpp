// What a gate and a reaper do in a server process that is killed, restarted or stopped, or that hears from the past.

#include <chrono>
#include <functional>
#include <iostream>
#include <thread>

#include "job.hpp"

// It throws, so that the servers are ended on the way out.
#define EXPECT(claim) \
  if (!(claim)) throw std::logic_error("line " + std::to_string(__LINE__) + ": failed: " #claim)

namespace {

namespace fs = std::filesystem;

constexpr uint32_t VICTIM = 2;
constexpr Safeguards NO_FENCE{false, true}, NO_FENCE_OR_FILTER{false, false};
const fs::path TRASH = ".shuffle-seal-trash-v1";

// With what a writer and a reader then see.
struct Fault {
  std::string name;
  void (ServerProcess::*strike)();
  std::string on_write, on_fetch;
};

const Fault FAULTS[] = {
    {"killed", &ServerProcess::kill, "Connection refused", "Connection refused"},
    {"restarted", &ServerProcess::restart, code(SHUFFLE_SEAL_FUTURE_EPOCH), code(SHUFFLE_SEAL_RESTARTED)},
    {"stopped", &ServerProcess::hang, "no answer", "no answer"},
};

Rows right_rows() {
  Rows rows;
  for (uint32_t map = 0; map < MAPS; map++) {
    for (uint32_t partition = 0; partition < PARTITIONS; partition++) {
      for (uint32_t sequence = 0; sequence < BLOCKS; sequence++) rows.insert(row(map, partition, sequence));
    }
  }
  return rows;
}

bool fails_with(const std::string& words, const std::function<void()>& step) try {
  step();
  return false;
} catch (const TaskFailure& failure) {
  if (std::string(failure.what()).find(words) == std::string::npos) throw;
  return true;
}

// Such as "epoch 1 on 01".
std::string placement(const Job& job) {
  const auto assignment = job.assignment();
  std::string text = "epoch " + std::to_string(assignment->epoch) + " on ";
  for (size_t i = 0; i < assignment->server_count; i++) text += assignment->servers[i].id;
  return text;
}

bool becomes_empty(const fs::path& folder) {
  for (int tries = 0; tries < 6000 && !fs::is_empty(folder); tries++) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return fs::is_empty(folder);
}

// Every map finishes, and then a reducer finds the victim killed.
void end_epoch_0(Job& job) {
  job.run_maps();
  job.servers[VICTIM].kill();
  EXPECT(fails_with("Connection refused", [&] { job.run_reducer(job.start_reducer(VICTIM)); }));
}

// A map that has pushed its first blocks when its epoch ends.
Task straggler_of(Job& job) {
  Task map = job.start_map(0);
  job.push(map, 0);
  end_epoch_0(job);
  return map;
}

bool left_blocks(const Job& job, const Task& map) {
  const auto blocks = Job::stored_blocks(job.servers[0], 0);
  const auto id = static_cast<int64_t>(map.id);
  return std::any_of(blocks.begin(), blocks.end(), [&](auto& block) { return block.task_attempt_id == id; });
}

// The advances of leaders that lost their leases reach a server after the maps have been rerun.
void deliver_late_advances(Job& job) {
  end_epoch_0(job);
  job.run_maps();
  for (const uint32_t epoch : {0, 1}) job.servers[0].ask({request("advance", epoch), {}});
}

void without_a_fault_nothing_is_retried() {
  Job job;
  EXPECT(job.finish() == right_rows());
  EXPECT(placement(job) == "epoch 0 on 012");
}

void a_server_fails_during_the_write(const Fault& fault) {
  Job job;
  job.run_map(job.start_map(0));
  const Task first = job.start_map(1), second = job.start_map(2);
  job.push(first, 0);
  (job.servers[VICTIM].*fault.strike)();
  EXPECT(fails_with(fault.on_write, [&] { job.push(first, 1); }));
  EXPECT(fails_with(code(SHUFFLE_SEAL_STALE_EPOCH), [&] { job.push(second, 0); }));
  EXPECT(job.finish() == right_rows());
  EXPECT(placement(job) == "epoch 1 on 01");
}

void a_server_fails_during_the_fetch(const Fault& fault) {
  Job job;
  job.run_maps();
  const Task first = job.start_reducer(VICTIM), second = job.start_reducer(0);
  (job.servers[VICTIM].*fault.strike)();
  EXPECT(fails_with(fault.on_fetch, [&] { job.run_reducer(first); }));
  job.run_maps();
  EXPECT(fails_with(code(SHUFFLE_SEAL_STALE_EPOCH), [&] { job.run_reducer(second); }));
  EXPECT(job.finish() == right_rows());
  EXPECT(placement(job) == "epoch 1 on 01");
}

void the_fence_refuses_a_straggler() {
  Job job;
  const Task straggler = straggler_of(job);
  EXPECT(fails_with(code(SHUFFLE_SEAL_STALE_EPOCH), [&] { job.push(straggler, 1); }));
  EXPECT(job.finish() == right_rows());
  EXPECT(!left_blocks(job, straggler));
}

// The straggler's last push goes to the killed server, so those before it have landed.
void push_past_the_fence(Job& job, const Task& straggler) {
  EXPECT(fails_with("Connection refused", [&] { job.push(straggler, 1); }));
  EXPECT(left_blocks(job, straggler));
}

void the_filter_drops_a_stragglers_blocks_that_pass_the_fence() {
  Job job(NO_FENCE);
  push_past_the_fence(job, straggler_of(job));
  EXPECT(job.finish() == right_rows());
}

void without_fence_and_filter_a_straggler_doubles_rows() {
  Job job(NO_FENCE_OR_FILTER);
  push_past_the_fence(job, straggler_of(job));
  Rows doubled = right_rows();
  doubled.insert({row(0, 0, 1), row(0, 1, 1)});
  EXPECT(job.finish() == doubled);
}

void a_late_advance_purges_nothing() {
  Job job;
  deliver_late_advances(job);
  EXPECT(job.finish() == right_rows());
  EXPECT(placement(job) == "epoch 1 on 01");
}

void without_the_fence_a_late_advance_costs_a_second_retry() {
  Job job(NO_FENCE);
  deliver_late_advances(job);
  EXPECT(fails_with("the index does not match", [&] { job.finish(); }));
  EXPECT(job.finish() == right_rows());
  EXPECT(placement(job) == "epoch 2 on 1");
}

void without_fence_and_filter_a_late_advance_loses_rows() {
  Job job(NO_FENCE_OR_FILTER);
  deliver_late_advances(job);
  EXPECT(job.finish().size() == MAPS * BLOCKS);  // Only partition 1 is on another server.
}

void a_retry_hides_the_old_files_and_the_reaper_deletes_them() {
  Job job;
  end_epoch_0(job);
  const auto name = std::to_string(SHUFFLE);
  EXPECT(fs::exists(job.servers[VICTIM].folder / name));
  EXPECT(!fs::exists(job.servers[0].folder / name));
  EXPECT(becomes_empty(job.servers[0].folder / TRASH));
}

void a_restarted_server_finishes_its_deletes_and_purges_on_its_first_advance() {
  Job job;
  job.run_maps();
  ServerProcess& server = job.servers[VICTIM];
  server.kill();
  // As if it had died between the two phases of a purge.
  fs::copy(server.folder / std::to_string(SHUFFLE), server.folder / TRASH / std::string(32, 'a'),
           fs::copy_options::recursive);
  server.start();
  EXPECT(becomes_empty(server.folder / TRASH));
  EXPECT(!Job::stored_blocks(server, VICTIM).empty());
  server.ask({request("advance", 0), {}});
  EXPECT(Job::stored_blocks(server, VICTIM).empty());
}

int failures = 0;

void run(const std::string& name, const std::function<void()>& test) try {
  test();
  std::cout << "ok " << name << std::endl;
} catch (const std::exception& error) {
  std::cout << "FAILED " << name << ": " << error.what() << std::endl;
  failures++;
}

}  // namespace

#define RUN(test) run(#test, test)

int main() {
  RUN(without_a_fault_nothing_is_retried);
  for (const Fault& fault : FAULTS) {
    run("a_server_fails_during_the_write, " + fault.name, [&] { a_server_fails_during_the_write(fault); });
    run("a_server_fails_during_the_fetch, " + fault.name, [&] { a_server_fails_during_the_fetch(fault); });
  }
  RUN(the_fence_refuses_a_straggler);
  RUN(the_filter_drops_a_stragglers_blocks_that_pass_the_fence);
  RUN(without_fence_and_filter_a_straggler_doubles_rows);
  RUN(a_late_advance_purges_nothing);
  RUN(without_the_fence_a_late_advance_costs_a_second_retry);
  RUN(without_fence_and_filter_a_late_advance_loses_rows);
  RUN(a_retry_hides_the_old_files_and_the_reaper_deletes_them);
  RUN(a_restarted_server_finishes_its_deletes_and_purges_on_its_first_advance);
  return failures != 0;
}
