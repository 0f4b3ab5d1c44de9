# shellcheck shell=bash
# Sourced by each platform's script. What is fetched and built for it stays in $work.

# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/setup.sh"

[[ $(uname -m) == x86_64 ]] || fail "this needs an x86-64 machine"
work=$(realpath --canonicalize-missing "${BUILD_DIR:-$top/build}/$(basename "$0")")
mkdir -p "$work"
ulimit -c 0

# Runs the function $2 unless an earlier run finished it.
once() {
	if [[ ! -e $work/$2.done ]]; then
		step "$1"
		"$2"
		touch "$work/$2.done"
	fi
}

# Configures the project in $work/build for the php-config $1. The other arguments go to configure.
configure_for() {
	step "Building in $work/build"
	[[ -x $top/configure ]] || autoreconf --install "$top"
	mkdir -p "$work/build"
	(cd "$work/build" && "$top/configure" --quiet --with-php-config="$1" CFLAGS='-O2 -g -Werror' "${@:2}")
}

run_make() {
	make --silent --no-print-directory -C "$work/build" -j "$(nproc)" "$@"
}

# Runs the e2e tests whose names match the regular expression $1.
run_e2e() {
	(cd "$top" && "$work/build/tests/env" phpunit --filter "/^Cbox.Tests.$1/")
}
