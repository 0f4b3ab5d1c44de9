<?php

declare(strict_types=1);

namespace Cbox\Tests\Install;

use Cbox\Tests\Support\TestCase;

/** docs/settings.md, which is also the man page, and examples/ini tell the truth. */
final class SettingsTest extends TestCase
{
    private const TOP = __DIR__ . '/../../..';

    public function testPageHasEverySettingWithItsDefaultAndScope(): void
    {
        $page = file_get_contents(self::TOP . '/docs/settings.md');
        $scopes = ['start-up' => INI_SYSTEM, 'pool' => INI_SYSTEM, 'directory' => INI_SYSTEM | INI_PERDIR, 'anywhere' => INI_ALL];
        $documented = [];
        preg_match_all('/^`([a-z_.]+)` \(.*?(?:, default `?(\w+)`?)?, ([\w-]+)\)$/m', $page, $entries, PREG_SET_ORDER);
        foreach ($entries as [, $name, $default, $scope]) {
            $documented["cbox_telemetry.$name"] = [$default, $scopes[$scope]];
        }
        preg_match_all('/^\| `(hooks\.\w+)`/m', $page, $hooks);
        foreach ($hooks[1] as $name) {
            $documented["cbox_telemetry.$name"] = ['1', INI_SYSTEM];
        }

        $ini = ['cbox_telemetry.crash.dir' => null, 'cbox_telemetry.enabled' => 0];
        $real = $this->php('echo json_encode(ini_get_all("cbox_telemetry"));', $ini)->json();
        $real['cbox_telemetry.enabled']['global_value'] = $this->php('echo ini_get("cbox_telemetry.enabled");')->stdout;
        $plugins = &$real['cbox_telemetry.capture.plugin_dir']['global_value'];
        self::assertStringEndsWith('/share/cbox-telemetry/plugins', $plugins);
        $plugins = ''; // It depends on the prefix, so the page gives it in words.

        self::assertEquals(array_map(static fn ($it) => [$it['global_value'], $it['access']], $real), $documented);
    }

    public function testServiceCanBeSetInUserIni(): void
    {
        $this->file('app/.user.ini', "cbox_telemetry.service=blog\ncbox_telemetry.profiler.slow_ms=0\n");

        $this->cgi($this->script('echo 1;', 'app/index.php'), ['DOCUMENT_ROOT' => "$this->scratch/app"])->ok();

        self::assertSame(['blog'], array_column(array_column($this->events(), 'resource'), 'service.name'));
    }

    public function testPoolExampleAppliesAndAPoolCanOnlyTurnHooksOff(): void
    {
        $pool = [
            'php_admin_value[cbox_telemetry.hooks.streams]' => 1,
            'php_admin_value[cbox_telemetry.hooks.curl]' => 0,
        ];
        foreach (parse_ini_file(self::TOP . '/examples/ini/pool.conf') as $directive => $settings) {
            foreach ($settings as $name => $value) {
                $pool["{$directive}[$name]"] = $value;
            }
        }
        $ini = ['cbox_telemetry.hooks.streams' => 0];
        // Some builds of PHP have these built in.
        $ini += ['cbox_telemetry.hooks.pdo' => 0, 'cbox_telemetry.hooks.mysqli' => 0, 'cbox_telemetry.hooks.pgsql' => 0];
        $fpm = $this->fpm(['www' => $pool], $ini, ['curl']);

        $status = $fpm->request($this->script(
            'echo json_encode(cbox_telemetry_status()); ini_set("cbox_telemetry.profiler.slow_ms", "0");',
        ))->json();

        self::assertSame(250, $status['limits']['slow_ms']);
        self::assertSame([], preg_grep('/curl|stream|sockopen/', $status['hooks_installed']));
        self::assertSame('shop', $this->waitForEvents(1)[0]->resource['service.name']);
    }
}
