<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

/** ZRayPlugin, as documented. */
final class PluginTest extends TestCase
{
    use Capturing;

    public function testTheSampleGivesItsTwoTabs(): void
    {
        $this->settings();
        symlink("$this->shipped/available/sample", "$this->scratch/plugins/enabled/sample");
        $this->script('echo "not enabled";', 'plugins/available/other/zray.php');
        $tabs = self::tabs($this->capture(
            'class MyClass { function __construct() {} function hello($name) { usleep(2000); echo $name = "Hello, $name"; } }
            (new ReflectionClass("MyClass"))->newInstanceWithoutConstructor()->hello("too early");
            $object = new MyClass(); $object->hello("Ada"); $object->hello("Grace");',
        ));

        self::assertSame(['Params', 'Info'], array_keys($tabs));
        self::assertSame([['#' => 1, 'Name' => 'Ada'], ['#' => 2, 'Name' => 'Grace']], $tabs['Params']);
        self::assertGreaterThanOrEqual(2, $tabs['Info'][1]['Inclusive (ms)'] - $tabs['Info'][1]['Exclusive (ms)'] + 0.002);
    }

    public function testTheContextDescribesTheCall(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("\\\\shop\\\\CART::add()", null, function ($c, &$s) {
            $c["exception"] = $c["exception"]?->getMessage();
            $s["Calls"][] = array_diff_key($c, ["durationInclusive" => 0, "durationExclusive" => 0]);
        });');
        $script = $this->script('namespace Shop;
            class Cart { public $id = 7; function add($item, &$log, ...$more) { $log = "changed"; $total = [$item]; return $item ? $total : throw new \Exception("none"); } }
            (new Cart())->add("tea", $log, 3, extra: 4);
            try { (new Cart())->add("", $log); } catch (\Exception $e) { echo $e->getLine(); }');
        [$first, $second] = self::tabs($this->capture($script))['Calls'];

        self::assertEquals([
            'functionName' => 'Shop\Cart::add',
            'functionArgs' => ['tea', 'changed', 3, 'extra' => 4],
            'this' => ['@class' => 'Shop\Cart', 'id' => 7],
            'returnValue' => ['tea'],
            'locals' => ['item' => 'tea', 'log' => 'changed', 'more' => [3, 'extra' => 4], 'total' => ['tea']],
            'exceptionThrown' => false,
            'exception' => null,
            'timesCalled' => 1,
            'calledFromFile' => $script,
            'calledFromLine' => 3,
        ], $first);
        self::assertSame([null, true, 'none', 2], [$second['returnValue'], $second['exceptionThrown'], $second['exception'], $second['timesCalled']]);
    }

    public function testDurationsAreTheProgramsOwnAndCallbacksAreInNoTrace(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("inner", fn () => time_nanosleep(0, 300000000), null);
            $p->traceFunction("outer", null, fn ($c, &$s) => $s["T"] = [$c["durationInclusive"], $c["durationExclusive"]]);');
        $capture = $this->capture('function inner() { usleep(20000); } function outer() { inner(); for ($i = 0; $i < 1e6; $i++); } outer();');
        [$inclusive, $exclusive] = self::tabs($capture)['T'];

        self::assertGreaterThan(200, $exclusive);
        self::assertGreaterThanOrEqual(19900, $inclusive - $exclusive);
        self::assertLessThan(300000, $inclusive);
        self::assertNotContains('time_nanosleep', array_column($capture['functions'], 'function'));
    }

    public function testEachCallHasItsOwnStorageAlsoInRecursionAndFibers(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction(
            "f",
            function ($c, &$s) { $s["T"][] = count($s) . " in " . $c["functionArgs"][0]; },
            function ($c, &$s) { $s["T"][0] .= " out " . $c["returnValue"]; },
        );');
        $tabs = self::tabs($this->capture(
            'function f($n) { $n === 2 && f(1); is_string($n) && Fiber::suspend(); return $n; }
            f(2);
            foreach (["a", "b", "never"] as $name) { ($fibers[] = new Fiber("f"))->start($name); }
            $fibers[0]->resume(); $fibers[1]->resume();',
        ));
        self::assertSame(['0 in 1 out 1', '0 in 2 out 2', '0 in a out a', '0 in b out b', '0 in never out '], $tabs['T']);
    }

    public function testTheTriggeringCallIsNotTracedAndAnyTriggerSuffices(): void
    {
        $this->plugin('$p = new ZRayPlugin("p"); $p->setEnabledAfter("never"); $p->setEnabledAfter("f");
            $p->traceFunction("f", function ($c, &$s) use ($p) { $s["T"][] = $n = $c["functionArgs"][0]; $p->setEnabled($n < 3); }, null);
            (new ZRayPlugin("off"))->traceFunction("f", fn ($c, &$s) => $s["Off"][] = 1, null);');
        self::assertSame(['T' => [2, 3]], self::tabs($this->capture('function f($n) {} f(1); f(2); f(3); f(4); f(5);')));
    }

    public function testTheClassesKeepTheirStateOutsideACapture(): void
    {
        self::assertSame([true, false, true, true, true, true, false, false, false, true], $this->php(
            '$p = new ZRayPlugin("p"); $r = [(new ReflectionClass($p))->isFinal(), $p->isEnabled()]; $p->setEnabled();
            array_push($r, $p->isEnabled(), $p->traceFunction("A::b", null, "var_dump"), $p->hasTraceFunction("a::B"), $p->untraceFunction("A::b"));
            array_push($r, $p->untraceFunction("A::b"), $p->hasTraceFunction("A::b"), $p->traceFunction("", null, null));
            try { $p->traceFunction("f", "no_such_function", null); } catch (TypeError) { $r[] = true; }
            echo json_encode($r);',
        )->json());
    }

    public function testTooManyRowsAreCutVisibly(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", fn ($c, &$s) => $s["T"][] = $c["timesCalled"], null);');
        $rows = self::tabs($this->capture('function f() {} for ($i = 0; $i < 6000; $i++) { f(); }'))['T'];
        self::assertSame([5000, '[cut: 1000 more]'], array_slice($rows, -2));
    }

    public function testAMissingFolderOrFileIsNamedAndOpenBasedirIsNoObstacle(): void
    {
        $errors = $this->capture('', ini: ['cbox_telemetry.capture.plugin_dir' => '/nowhere'])['errors'];
        self::assertSame('Cannot load plugins from /nowhere/enabled: No such file or directory', $errors[0]['message']);

        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("ini_get", fn ($c, &$s) => $s["T"][] = 1, null);');
        $this->file('plugins/enabled/empty/README', '');
        $this->file('plugins/enabled/README', '');
        $script = $this->script('echo ini_get("open_basedir"), (int) @is_dir("/etc");', 'app/index.php');
        $capture = $this->capture($script, ini: ['open_basedir' => dirname($script)]);
        self::assertSame(['T' => [1]], self::tabs($capture));
        self::assertStringContainsString('/enabled/empty/zray.php: No such file', $capture['errors'][0]['message']);
    }

    public function testEachFunctionOfAFileCountsItsOwnCalls(): void
    {
        $script = $this->script('function f() {} function g() {} f(); g(); f();');
        $this->plugin("\$p = new ZRayExtension('p', true); \$p->traceFile('$script', null, fn (\$c, &\$s) => \$s['T'][] = \$c['timesCalled']);");
        self::assertSame(['T' => [1, 1, 2]], self::tabs($this->capture($script)));
    }

    public function testAReplacedCallbackMayUntraceItsFunctionAsItGoes(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true);
            $p->traceFunction("f", new class ($p) {
                function __construct(private $p) {} function __invoke() {} function __destruct() { $this->p->untraceFunction("f"); }
            }, null);
            $p->traceFunction("f", fn ($c, &$s) => $s["T"][] = "f", null); $p->traceFunction("g", fn ($c, &$s) => $s["T"][] = "g", null);');
        self::assertSame(['T' => ['g']], self::tabs($this->capture('function f() {} function g() {} f(); g();')));
    }

    public function testAPropertysHookCanBeTraced(): void
    {
        Build::phpVersion() >= 80400 || self::markTestSkipped('Hooks came with PHP 8.4');
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction(\'Cart::$total::get\', null, fn ($c, &$s) => $s["T"][] = $c["returnValue"]);');
        self::assertSame(['T' => [7]], self::tabs($this->capture('class Cart { public int $total { get => abs(-7); } } echo (new Cart())->total;')));
    }
}
