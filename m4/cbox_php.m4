dnl CBOX_PHP
dnl
dnl Finds the PHP to build for. Sets PHP_CONFIG, PHP_CPPFLAGS, PHP_BUILD_DIR (which holds
dnl run-tests.php and gen_stub.php), phpextdir, and the programs PHP, PHP_CGI and PHP_FPM,
dnl of which the last two need not exist.
AC_DEFUN([CBOX_PHP], [
	AC_ARG_WITH([php-config],
		[AS_HELP_STRING([--with-php-config=PATH], [the php-config of the PHP to build for @<:@php-config@:>@])],
		[], [with_php_config=php-config])
	AC_ARG_WITH([extension-dir],
		[AS_HELP_STRING([--with-extension-dir=DIR], [where to install the extension @<:@PHP's own@:>@])])

	AC_MSG_CHECKING([for PHP 8.2 or later])
	PHP_CONFIG=$(command -v "$with_php_config") && cbox_vernum=$("$PHP_CONFIG" --vernum) ||
		AC_MSG_ERROR([cannot run $with_php_config: install PHP's development files, or use --with-php-config=PATH])
	PHP_CONFIG=$(cd "$(dirname "$PHP_CONFIG")" && pwd)/$(basename "$PHP_CONFIG")
	cbox_version=$("$PHP_CONFIG" --version)
	test "$cbox_vernum" -ge 80200 || AC_MSG_ERROR([$PHP_CONFIG belongs to PHP $cbox_version])
	AC_MSG_RESULT([$cbox_version])

	PHP_CPPFLAGS=$("$PHP_CONFIG" --includes | sed 's/\(^\| \)-I/\1-isystem /g')
	phpextdir=${with_extension_dir:-$("$PHP_CONFIG" --extension-dir)}

	dnl Debian adds the version to each program's name, and keeps the build files with the extensions.
	PHP=$("$PHP_CONFIG" --php-binary)
	cbox_prefix=$("$PHP_CONFIG" --prefix)
	cbox_suffix=$(basename "$PHP" | sed 's/^php//')
	PHP_CGI=$cbox_prefix/bin/php-cgi$cbox_suffix
	PHP_FPM=$cbox_prefix/sbin/php-fpm$cbox_suffix
	PHP_BUILD_DIR=$("$PHP_CONFIG" --extension-dir)/build
	test -d "$PHP_BUILD_DIR" || PHP_BUILD_DIR=$cbox_prefix/lib/php/build

	AC_SUBST([PHP_CONFIG])
	AC_SUBST([PHP_CPPFLAGS])
	AC_SUBST([PHP_BUILD_DIR])
	AC_SUBST([PHP])
	AC_SUBST([PHP_CGI])
	AC_SUBST([PHP_FPM])
	AC_SUBST([phpextdir])
])
