// Usage: shuffle-server FOLDER PORT fenced|unfenced
// Listens on loopback, on any free port if PORT is 0, and prints its process id and its port.
//
// A connection carries one request and one reply. Each is a line of words, the first of which is the length of the
// bytes that follow the line. A request's other words are in `answer`; a reply's is "ok" or "error".

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <iterator>
#include <sstream>
#include <system_error>
#include <thread>

#include "store.hpp"

namespace {

template <class T>
T next(std::istream& words) {
  T word;
  if (!(words >> word)) throw std::runtime_error("the request lacks a word, or has a malformed one");
  return word;
}

template <class T>
std::vector<T> rest(std::istream& words) {
  return std::vector<T>(std::istream_iterator<T>(words), {});
}

Bytes bytes_of(const std::string& text) { return Bytes(text.begin(), text.end()); }

Bytes answer(Store& store, const std::string& request) {
  const size_t line_end = request.find('\n');
  std::istringstream words(request.substr(0, line_end));
  const Bytes payload = bytes_of(request.substr(line_end + 1));
  if (line_end == std::string::npos || next<size_t>(words) != payload.size()) {
    throw std::runtime_error("the request was cut short");
  }
  const auto verb = next<std::string>(words);
  Shuffle& shuffle = store.shuffle(next<uint32_t>(words));

  if (verb == "advance") return bytes_of(std::to_string(shuffle.advance(next<uint32_t>(words))));
  if (verb == "push") {
    const auto epoch = next<uint32_t>(words);
    const auto block_id = next<int64_t>(words);
    shuffle.push(epoch, block_id, next<int64_t>(words), payload);
    return {};
  }
  if (verb == "add-result" || verb == "get-result") {
    const auto epoch = next<uint32_t>(words);
    const auto incarnation = next<uint64_t>(words);
    if (verb == "get-result") return shuffle.get_result(epoch, incarnation, next<uint32_t>(words));
    shuffle.add_result(epoch, incarnation, rest<int64_t>(words));
    return {};
  }
  const auto partition = next<uint32_t>(words);
  if (verb == "index") return shuffle.index(partition);
  if (verb == "filtered-index") return shuffle.filtered_index(partition, rest<uint64_t>(words));
  if (verb == "read") {
    const auto offset = next<int64_t>(words);
    return shuffle.read(partition, offset, next<uint32_t>(words));
  }
  throw std::runtime_error("unknown verb " + verb);
}

void reply(int client, const std::string& status, const Bytes& payload) {
  std::string message = std::to_string(payload.size()) + " " + status + "\n";
  message.append(payload.begin(), payload.end());
  // A blocking send stops short only if the client has gone, and then nobody is left to tell.
  send(client, message.data(), message.size(), 0);
}

void serve(Store& store, int client) {
  std::string request;
  char buffer[1 << 16];
  for (ssize_t count; (count = recv(client, buffer, sizeof buffer, 0)) > 0;) request.append(buffer, count);
  try {
    reply(client, "ok", answer(store, request));
  } catch (const std::exception& error) {
    reply(client, "error", bytes_of(error.what()));
  }
  close(client);
}

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

int listen_on_loopback(uint16_t port) {
  const int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const int reuse = 1;  // A restarted server needs its old port at once.
  checked(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse), "setsockopt");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  socklen_t size = sizeof address;
  checked(bind(listener, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(listen(listener, SOMAXCONN), "listen");
  checked(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  std::cout << getpid() << ' ' << ntohs(address.sin_port) << std::endl;
  return listener;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: shuffle-server FOLDER PORT fenced|unfenced");
  std::signal(SIGPIPE, SIG_IGN);
  Store store(argv[1], std::string(argv[3]) != "unfenced");
  const int listener = listen_on_loopback(std::stoi(argv[2]));
  for (;;) {
    const int client = accept(listener, nullptr, nullptr);
    if (client >= 0) std::thread(serve, std::ref(store), client).detach();
  }
} catch (const std::exception& error) {
  std::cerr << "shuffle-server: " << error.what() << '\n';
  return 1;
}
