mod examples/ini/cbox_telemetry.ini
