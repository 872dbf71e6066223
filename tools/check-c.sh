#!/bin/bash
# Checks the C code. From the package root: bash tools/check-c.sh [warnings] [tidy] [sanitizers]
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
r_headers=(-isystem "$(Rscript -e 'cat(R.home("include"))')")
strict=(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror)

# Runs a command on each file named on standard input, two at a time.
on_each() {
  xargs -P 2 -n 1 "$@"
}

sources() {
  printf '%s\n' src/*.c src/core/*/*.c "$@"
}

# GCC finds some faults only while it optimises. Between them the two runs cover C23 and C11, with
# and without OpenMP.
warnings() {
  sources tools/core-tests/*.c |
    on_each gcc -std=gnu2x -O2 -fopenmp "${strict[@]}" "${r_headers[@]}" -c -o /dev/null
  sources tools/core-tests/*.c |
    on_each clang -std=gnu11 -fsyntax-only "${strict[@]}" "${r_headers[@]}"
}

tidy() {
  printf '%s\n' -std=gnu11 -fopenmp "${r_headers[@]}" >"$work/compile_flags.txt"
  sources | sed "s|^|$PWD/|" | on_each clang-tidy --quiet -p "$work" 2>&1 |
    sed '/warnings\? generated/d'
}

sanitizers() {
  local flags=(-std=gnu11 -O1 -g -fopenmp -fno-omit-frame-pointer -fno-sanitize-recover=all
    "-fsanitize=address,undefined,float-cast-overflow")
  # Two folders may have files of one name.
  for folder in $(dirname src/core/*/*.c | sort -u); do
    printf '%s\n' "$PWD/$folder"/*.c | (cd "$(mktemp -dp "$work")" && on_each gcc "${flags[@]}" -c)
  done
  for test in tools/core-tests/*.c; do
    gcc "${flags[@]}" "$test" "$work"/*/*.o -lm -o "$work/test"
    "$work/test"
    echo "$test is clean"
  done
}

[ $# -gt 0 ] || set -- warnings tidy sanitizers
for check in "$@"; do
  case $check in
    warnings | tidy | sanitizers) "$check" ;;
    *) echo "Unknown check: $check" >&2 && exit 2 ;;
  esac
done
