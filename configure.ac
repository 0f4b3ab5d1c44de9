AC_PREREQ([2.69])
AC_INIT([cbox-telemetry], m4_esyscmd_s([sed -n 's/^#define CBOX_VERSION "\(.*\)"$/\1/p' spool/base.h]))
AC_CONFIG_SRCDIR([spool/base.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_SUBST([CONFIGURE_DEPENDENCIES], ['$(top_srcdir)/spool/base.h'])

AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX dnl For one test fixture only.
LT_INIT([disable-static])

dnl Before glibc 2.34 these are not in libc itself.
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([timer_create], [rt])

PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([LIBDW], [libdw])
PKG_CHECK_MODULES([LIBCURL], [libcurl])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c])
dnl Only its header is used here: the extension opens the library itself.
PKG_CHECK_MODULES([LIBUNWIND], [libunwind])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AC_SUBST([have_check])

AC_ARG_WITH([microhttpd], [AS_HELP_STRING([--without-microhttpd], [leave out the web server of cbox-drain inspect])])
AS_IF([test "$with_microhttpd" != no],
	[PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd >= 0.9.73], [with_microhttpd=yes],
		[AS_IF([test "$with_microhttpd" = yes], [AC_MSG_ERROR([$MICROHTTPD_PKG_ERRORS])],
			[AC_MSG_WARN([libmicrohttpd is missing, so cbox-drain inspect will not work])])])])
AM_CONDITIONAL([HAVE_MICROHTTPD], [test "$with_microhttpd" = yes])

CBOX_PHP

AC_ARG_ENABLE([spool-dir],
	[AS_HELP_STRING([--disable-spool-dir], [do not create /var/spool/cbox-telemetry when installing])])
AM_CONDITIONAL([INSTALL_SPOOL_DIR], [test "$enable_spool_dir" != no])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([tests/env], [chmod +x tests/env])
AC_OUTPUT
