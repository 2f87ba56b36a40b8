// A running shuffle-server, and what can befall it.
#pragma once

#include <sys/time.h>
#include <sys/wait.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <csignal>
#include <filesystem>
#include <string>

#include "connection.hpp"

class ServerProcess {
 public:
  ServerProcess(const std::filesystem::path& folder, bool fenced)
      : folder(folder), socket_(folder.string() + ".socket"), fenced_(fenced) {
    std::filesystem::create_directories(folder);
    start();
  }
  ServerProcess(const ServerProcess&) = delete;
  ~ServerProcess() { kill(); }

  // On the same socket and folder as before.
  void start() {
    int output[2];
    checked(pipe(output), "pipe");
    pid_ = checked(fork(), "fork");
    if (pid_ == 0) {
#ifdef __linux__
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // For when the tests are killed, and no destructor runs.
#endif
      dup2(output[1], STDOUT_FILENO);
      execl(PROGRAM, PROGRAM, folder.c_str(), socket_.c_str(), fenced_ ? "fenced" : "unfenced", nullptr);
      _exit(127);
    }
    close(output[1]);
    char line[64];
    const bool listens = read(output[0], line, sizeof line) > 0;
    close(output[0]);
    if (!listens) throw std::runtime_error("shuffle-server did not start");
  }

  void kill() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    pid_ = 0;
  }

  void restart() {
    kill();
    start();
  }

  // The system still accepts connections for it, but nothing answers.
  void hang() {
    if (pid_ == 0) throw std::logic_error("a killed server cannot hang");
    checked(::kill(pid_, SIGSTOP), "kill");
    checked(waitpid(pid_, nullptr, WUNTRACED), "waitpid");
    patience_ = {0, 100'000};
  }

  // Throws what the server refuses with.
  Bytes ask(const Message& request) const {
    const Connection server(socket(AF_UNIX, SOCK_STREAM, 0));
    checked(setsockopt(server.socket, SOL_SOCKET, SO_RCVTIMEO, &patience_, sizeof patience_), "setsockopt");
    open_at(server.socket, socket_, connect);
    server.send(request);
    const Message reply = server.receive();
    if (reply.words != "ok") throw std::runtime_error(std::string(reply.payload.begin(), reply.payload.end()));
    return reply.payload;
  }

  const std::filesystem::path folder;

 private:
  static constexpr const char* PROGRAM = "./shuffle-server";

  const std::string socket_;
  const bool fenced_;
  pid_t pid_ = 0;
  // Short only for a server that hangs, so that a slow machine fails no test.
  timeval patience_{60, 0};
};
