# One Makefile for the whole tree. Each folder adds its part in a local.am.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden -pthread
AM_CXXFLAGS = -Wall -Wextra
PHP_MODULE_LDFLAGS = -module -avoid-version -shared

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs examples scripts

AM_DISTCHECK_CONFIGURE_FLAGS = \
	--with-php-config=$(PHP_CONFIG) --with-extension-dir='$$(libdir)/php' --disable-spool-dir

include spool/local.am
include ext/local.am
include cbox-drain/local.am
include cbox-drain/exports/local.am
include cbox-drain/doctor/local.am
include cbox-drain/inspector/local.am
include examples/plugins/local.am
include packaging/local.am
include tests/local.am
