// The C ABI in C++ terms: a failure is an exception, and a handle has an owner.
#pragma once

#include <shuffle_seal.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;

constexpr shuffle_seal_block_layout LAYOUT{18, 24, 21};

// How the message of a failure starts.
inline std::string code(shuffle_seal_result result) { return "code " + std::to_string(result) + ": "; }

inline void check(shuffle_seal_result result) {
  if (result != SHUFFLE_SEAL_OK) throw std::runtime_error(code(result) + shuffle_seal_last_error());
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Calls a constructor of the C ABI, whose last parameter receives the handle.
template <class T, class New, class... Arguments>
Owned<T> make(New create, void (*release)(T*), Arguments... arguments) {
  T* handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, release};
}
