# shellcheck shell=bash
# Sourced by examples/demo, tests/run and .ci/run: installs packages on Debian or Ubuntu, and builds.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(
	autoconf automake gcc libc6-dev libtool lowdown make pkg-config php-cli php-dev
	libcurl4-openssl-dev libdw-dev libjansson-dev libmicrohttpd-dev libprotobuf-c-dev libunwind-dev
	protobuf-c-compiler zlib1g-dev
)

# shellcheck disable=SC2034
test_packages=(
	"${build_packages[@]}"
	binutils check chromium composer g++ nginx-light openssl phpunit strace unzip util-linux valgrind
	mariadb-server postgresql redis-server
	php-cgi php-curl php-fpm php-mbstring php-mysql php-pgsql php-redis php-sqlite3 php-xml
	php-guzzlehttp-guzzle php-parser php-twig
)

# Node.js is often installed in some other way, and then brings its own npm.
command -v node >/dev/null || test_packages+=(nodejs)
command -v npm >/dev/null || test_packages+=(npm)

step() {
	printf '\n==> %s\n' "$*"
}

fail() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 1
}

# Installs those of the given packages that are missing. Nothing else here needs root.
install_packages() {
	local package missing=() sudo=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu. Going on, in case the equivalents of these are installed: $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	if ((EUID != 0)); then
		command -v sudo >/dev/null || fail "as root, install these first: ${missing[*]}"
		sudo=(sudo)
	fi
	step "Installing ${missing[*]}"
	# One unreachable source among many fails the update, and may not matter.
	"${sudo[@]}" apt-get -qq update || true
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# Builds for $PHP_CONFIG in $BUILD_DIR, by default build/php-<version>, and sets $build to that folder.
# Arguments go to make.
build_project() {
	local php_config version

	php_config=$(command -v "${PHP_CONFIG:-php-config}") || fail "cannot find ${PHP_CONFIG:-php-config}"
	php_config=$(realpath --no-symlinks "$php_config")
	version=$("$php_config" --version)
	build=$(realpath --canonicalize-missing "${BUILD_DIR:-$top/build/php-$version}")

	step "Building for PHP $version in $build"
	[[ -x $top/configure ]] || autoreconf --install "$top"
	mkdir -p "$build"
	# Every time, since packages may have been installed since the last.
	(cd "$build" && "$top/configure" --quiet --with-php-config="$php_config")
	make --silent --no-print-directory -C "$build" -j "$(nproc)" "$@"
}
