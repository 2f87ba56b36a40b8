#!/usr/bin/env bash
# Sourced by the install tests: moves to a scratch folder outside the checkout, which is $root.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# prints TEXT COMMAND...: the command succeeds, and its output contains the text.
prints() {
  local output
  output=$("${@:2}") || fail "${*:2}"
  [[ $output == *"$1"* ]] || fail "no \"$1\" in the output of ${*:2}: $output"
}

# sums_spark_files COMMAND...: this shuffle-seal command agrees with the known CRC32 of each file written by Spark.
sums_spark_files() {
  local spark=$root/tests/data/spark
  tail -n +2 "$spark/expected.tsv" | while read -r name _ _ _ crc32 _; do
    echo "$crc32  $spark/$name.index"
  done | "$@" verify --quiet - || fail "$*"
}
