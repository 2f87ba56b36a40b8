// A Unix socket that carries one request and one reply. Each is a line of words, the first of which is the length of
// the bytes that follow the line.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "abi.hpp"

template <class T>
T checked(T result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

// Opens `socket` at a path, with `bind` or `connect`.
template <class Open>
void open_at(int socket, const std::string& path, Open open) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  checked(open(socket, reinterpret_cast<sockaddr*>(&address), sizeof address), path.c_str());
}

struct Message {
  std::string words;
  Bytes payload;
};

class Connection {
 public:
  explicit Connection(int socket) : socket(checked(socket, "socket")) {}
  Connection(const Connection&) = delete;
  ~Connection() { close(socket); }

  void send(const Message& message) const {
    std::string text = std::to_string(message.payload.size()) + " " + message.words + "\n";
    text.append(message.payload.begin(), message.payload.end());
    // A blocking send stops short only if the other end has gone, which the next `receive` reports.
    ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
  }

  Message receive() const {
    std::string text;
    char buffer[1 << 16];
    while (const auto count = checked(recv(socket, buffer, sizeof buffer, 0), "no answer")) text.append(buffer, count);
    const size_t line_end = text.find('\n');
    if (line_end == std::string::npos || std::stoul(text) != text.size() - line_end - 1) {
      throw std::runtime_error("the message was cut short");
    }
    const size_t words = text.find(' ') + 1;
    return {text.substr(words, line_end - words), Bytes(text.begin() + line_end + 1, text.end())};
  }

  const int socket;
};
