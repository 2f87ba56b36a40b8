// Usage: shuffle-server FOLDER SOCKET fenced|unfenced
// Prints a line once it listens. A request's words are in `answer`; a reply's is "ok" or "error".

#include <iostream>
#include <iterator>
#include <sstream>
#include <thread>

#include "../connection.hpp"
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

Bytes answer(Store& store, const Message& request) {
  std::istringstream words(request.words);
  const auto verb = next<std::string>(words);
  Shuffle& shuffle = store.shuffle(next<uint32_t>(words));

  if (verb == "advance") return bytes_of(std::to_string(shuffle.advance(next<uint32_t>(words))));
  if (verb == "push") {
    const auto epoch = next<uint32_t>(words);
    shuffle.push(epoch, next<int64_t>(words), request.payload);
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

void serve(Store& store, int socket) {
  const Connection client(socket);
  try {
    client.send({"ok", answer(store, client.receive())});
  } catch (const std::exception& error) {
    client.send({"error", bytes_of(error.what())});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: shuffle-server FOLDER SOCKET fenced|unfenced");
  Store store(argv[1], std::string(argv[3]) != "unfenced");
  const int listener = checked(socket(AF_UNIX, SOCK_STREAM, 0), "socket");
  unlink(argv[2]);  // A killed server leaves it behind.
  open_at(listener, argv[2], bind);
  checked(listen(listener, SOMAXCONN), "listen");
  std::cout << "listening" << std::endl;
  for (;;) {
    const int client = accept(listener, nullptr, nullptr);
    if (client >= 0) std::thread(serve, std::ref(store), client).detach();
  }
} catch (const std::exception& error) {
  std::cerr << "shuffle-server: " << error.what() << '\n';
  return 1;
}
