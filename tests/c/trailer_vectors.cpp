// Sealed blocks through the C ABI, against tests/data/trailers.tsv and tests/data/bad-blocks.tsv.
#include <algorithm>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "check.h"
#include "split.h"

namespace {

using Bytes = std::vector<uint8_t>;
using Fields = std::vector<std::string>;

std::vector<Fields> rows(const std::string &path) {
  std::vector<Fields> all;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.at(0) != '#') all.push_back(split(line, '\t'));
  }
  CHECK(!all.empty());
  return all;
}

Bytes from_hex(const std::string &hex) {
  Bytes bytes;
  for (size_t at = 0; at + 1 < hex.size(); at += 2) bytes.push_back(std::stoi(hex.substr(at, 2), nullptr, 16));
  return bytes;
}

shuffle_seal_place place_of(const Fields &ids) {
  return {std::stoi(ids.at(0)), std::stoll(ids.at(1)), std::stoi(ids.at(2))};
}

shuffle_seal_result prove_in_pieces(const std::vector<shuffle_seal_place> &places, const std::vector<uint64_t> &lens,
                                    const Bytes &bytes) {
  shuffle_seal_prover *prover;
  CHECK_OK(shuffle_seal_prover_new(places.data(), lens.data(), places.size(), &prover));
  for (size_t at = 0; at < bytes.size(); at += 7) {
    shuffle_seal_prover_update(prover, &bytes[at], std::min<size_t>(7, bytes.size() - at));
  }
  shuffle_seal_result result = shuffle_seal_prover_finish(prover);
  shuffle_seal_prover_free(prover);
  return result;
}

void stored_trailers_are_made_and_accepted(const std::vector<Fields> &table) {
  shuffle_seal_sealer *sealer;
  CHECK_OK(shuffle_seal_sealer_new(&sealer));
  for (const Fields &row : table) {
    const shuffle_seal_place place = place_of(row);
    const Bytes payload = from_hex(row.at(3)), stored = from_hex(row.at(4));
    Bytes whole(SHUFFLE_SEAL_TRAILER_LEN), pieces(SHUFFLE_SEAL_TRAILER_LEN);
    CHECK_OK(shuffle_seal_trailer_make(&place, payload.data(), payload.size(), whole.data()));
    for (uint8_t byte : payload) CHECK_OK(shuffle_seal_sealer_update(sealer, &byte, 1));
    CHECK_OK(shuffle_seal_sealer_finish(sealer, &place, pieces.data()));
    CHECK(whole == stored && pieces == stored);
  }
  shuffle_seal_sealer_free(sealer);
}

void the_stored_blocks_make_one_batch(const std::vector<Fields> &table) {
  std::vector<shuffle_seal_place> places;
  std::vector<size_t> offsets, payload_lens;
  std::vector<uint64_t> sealed_lens;
  std::string with_gaps, sealed;
  for (const Fields &row : table) {
    const std::string payload = row.at(3) == "-" ? "" : row.at(3);
    places.push_back(place_of(row));
    offsets.push_back(sealed.size() / 2);
    payload_lens.push_back(payload.size() / 2);
    sealed_lens.push_back(payload.size() / 2 + SHUFFLE_SEAL_TRAILER_LEN);
    with_gaps += payload + std::string(2 * SHUFFLE_SEAL_TRAILER_LEN, 'e');
    sealed += payload + row.at(4);
  }
  const size_t count = places.size();
  Bytes batch = from_hex(with_gaps);
  CHECK_OK(shuffle_seal_trailer_make_batch(places.data(), payload_lens.data(), count, batch.data(), batch.size()));
  CHECK(batch == from_hex(sealed));
  CHECK_OK(prove_in_pieces(places, sealed_lens, batch));
  for (uint32_t order : {SHUFFLE_SEAL_IN_ORDER, SHUFFLE_SEAL_IN_ANY_ORDER}) {
    std::vector<shuffle_seal_payload> found(count);
    CHECK_OK(shuffle_seal_trailer_prove_batch(order, places.data(), count, batch.data(), batch.size(), found.data()));
    for (size_t at = 0; at < count; at++) CHECK(found[at].offset == offsets[at] && found[at].len == payload_lens[at]);
  }
}

void stored_bad_blocks_have_their_codes(const std::vector<Fields> &table) {
  const std::map<std::string, shuffle_seal_result> codes = {
      {"ok", SHUFFLE_SEAL_OK},
      {"no_trailer", SHUFFLE_SEAL_PROOF_NO_TRAILER},
      {"wrong_length", SHUFFLE_SEAL_PROOF_WRONG_LENGTH},
      {"damaged", SHUFFLE_SEAL_PROOF_DAMAGED},
      {"other_map", SHUFFLE_SEAL_PROOF_OTHER_MAP},
      {"other_partition", SHUFFLE_SEAL_PROOF_OTHER_PARTITION},
      {"extra_block", SHUFFLE_SEAL_PROOF_EXTRA_BLOCK},
      {"missing_block", SHUFFLE_SEAL_PROOF_MISSING_BLOCK},
  };
  for (const Fields &row : table) {
    std::vector<shuffle_seal_place> places;
    for (const std::string &place : split(row.at(2), ',')) places.push_back(place_of(split(place, ':')));
    const Bytes bytes = from_hex(row.at(3));
    const auto is_expected = [&](shuffle_seal_result found) {
      check_at(found == codes.at(row.at(4)), __FILE__, __LINE__, row.at(0).c_str());
    };
    if (row.at(1) == "one") {
      is_expected(shuffle_seal_trailer_prove(places.data(), bytes.data(), bytes.size()));
      is_expected(prove_in_pieces(places, {bytes.size()}, bytes));
    } else {
      const uint32_t order = row.at(1) == "ordered" ? SHUFFLE_SEAL_IN_ORDER : SHUFFLE_SEAL_IN_ANY_ORDER;
      is_expected(
          shuffle_seal_trailer_prove_batch(order, places.data(), places.size(), bytes.data(), bytes.size(), nullptr));
    }
  }
}

}  // namespace

int main(int argc, char **argv) {
  CHECK(argc == 2);
  const std::string data = argv[1];
  stored_trailers_are_made_and_accepted(rows(data + "/trailers.tsv"));
  the_stored_blocks_make_one_batch(rows(data + "/trailers.tsv"));
  stored_bad_blocks_have_their_codes(rows(data + "/bad-blocks.tsv"));
}
