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
	php-excimer php-tideways time
)

# Node.js is often installed in some other way, and then brings its own npm.
command -v node >/dev/null || test_packages+=(nodejs)
command -v npm >/dev/null || test_packages+=(npm)

# shellcheck disable=SC2034
sanitizer_flags='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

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
	# Debian turns these profilers on in every PHP on the system. Tests and benchmarks load them by name.
	for package in "${missing[@]}"; do
		[[ ! $package =~ ^php-(excimer|tideways)$ ]] || "${sudo[@]}" /usr/sbin/phpdismod "${package#php-}"
	done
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

# Prints the name of Debian's default PHP, such as php8.2.
php_package() {
	dpkg-query -W -f '${Depends}' php-cli | grep -oE 'php[0-9]+\.[0-9]+'
}

# Moves to a temporary folder, and sets $apt to an apt-get that keeps its state there: the system's stays as it is.
# It has the lists of type $1 (deb or deb-src) from the system's Debian archives. The other arguments are its options.
# Call it in a subshell, whose end removes the folder.
use_private_apt() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch" || exit
	mkdir -p lists/partial cache/archives/partial parts
	apt-get indextargets --format "$1 \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" 'Origin: Debian' 'Component: main' |
		sort -u >sources.list
	[[ -s sources.list ]] || fail "apt knows no Debian archive: run apt-get update"

	apt=(apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o "Dir::Etc::SourceParts=$scratch/parts"
		-o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" -o "APT::Sandbox::User=$(id -un)" "${@:2}")
	"${apt[@]}" update
}

# Unpacks Debian's source package $1 into $2, unless that exists.
fetch_source() (
	[[ ! -d $2 ]] || return 0
	step "Fetching the source of $1"
	use_private_apt deb-src
	"${apt[@]}" source --download-only "$1"
	# Without Debian's patches, which need a new configure script and serve only its packaging.
	mkdir unpacked
	tar -xf "$1"_*.orig.tar.*[z2] -C unpacked --strip-components 1 --no-same-owner
	mkdir -p "${2%/*}"
	mv unpacked "$2"
)

fetch_php_source() {
	fetch_source "$(php_package)" "$1"
}
