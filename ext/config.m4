dnl Builds the extension alone, for phpize and PIE. Keep the flags in step with local.am.
PHP_ARG_ENABLE([cbox-telemetry], [whether to enable cbox_telemetry],
	[AS_HELP_STRING([--enable-cbox-telemetry], [Enable cbox_telemetry])], [yes])

if test "$PHP_CBOX_TELEMETRY" != no; then
	PKG_CHECK_MODULES([ZLIB], [zlib])
	PHP_EVAL_LIBLINE([$ZLIB_LIBS], [CBOX_TELEMETRY_SHARED_LIBADD])
	dnl Only its header is used here: the extension opens the library itself.
	PKG_CHECK_MODULES([LIBUNWIND], [libunwind])
	CBOX_TELEMETRY_SHARED_LIBADD="$CBOX_TELEMETRY_SHARED_LIBADD -ldl -lrt -pthread -Wl,-z,now"
	PHP_SUBST([CBOX_TELEMETRY_SHARED_LIBADD])

	cbox_ext=$abs_srcdir
	cbox_root=$(dirname "$cbox_ext")
	cbox_flags="-std=gnu11 -D_GNU_SOURCE -I$cbox_root $ZLIB_CFLAGS $LIBUNWIND_CFLAGS -fvisibility=hidden -fno-plt -pthread"
	cbox_flags="$cbox_flags -DCOMPILE_DL_CBOX_TELEMETRY -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1"

	dnl PHP mirrors a source's path below the build folder, so "../spool" would put objects among the sources.
	cbox_sources=$(cd "$cbox_root/spool" && echo *.c)
	abs_srcdir=$cbox_root
	PHP_ADD_SOURCES_X([spool], [$cbox_sources], [$cbox_flags], [shared_objects_cbox_telemetry], [yes])
	abs_srcdir=$cbox_ext
	PHP_ADD_BUILD_DIR([spool])

	cbox_sources=$(cd "$cbox_ext" && echo *.c */*.c)
	PHP_NEW_EXTENSION([cbox_telemetry], [$cbox_sources], [$ext_shared], [], [$cbox_flags])
	for cbox_source in $cbox_sources; do
		PHP_ADD_BUILD_DIR([$(dirname "$cbox_source")])
	done
fi
