<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\TestCase;

/** The fifteen things that published ZRayExtension plugins rely on, in order. */
final class PublicPluginsTest extends TestCase
{
    use Capturing;

    /** In $plugin, $zre is enabled and $store() makes a callback that stores one key of the context in tab T. */
    private function rows(string $plugin, string $program, array $ini = [], array $extensions = []): mixed
    {
        $this->plugin('$zre = new ZRayExtension("old", true); $store = fn ($key) => fn ($c, &$s) => $s["T"][] = $c[$key];' . $plugin);
        return self::tabs($this->capture($program, ini: $ini, extensions: $extensions))['T'];
    }

    public function testSetMetadataAndTraceFile(): void
    {
        $this->script('function early() {} function a() { (fn () => strrev("x"))(); }', 'lib.php');
        $rows = $this->rows(
            '$zre->setMetadata(["logo" => __DIR__ . "/logo.png"]);
            $zre->traceFunction("start", fn () => $zre->traceFile("' . $this->scratch . '/./lib.php", function () {}, function ($c, &$s) {
                $s["T"][] = substr($c["functionName"], 0, 9) . " " . gettype($c["durationExclusive"]);
            }), null);',
            'require __DIR__ . "/lib.php"; function start() {} early(); start(); a(); early();',
        );
        self::assertSame(['{closure} integer', 'a integer', 'early integer'], $rows);
    }

    public function testTheTriggeringCallIsTraced(): void
    {
        self::assertSame(['boot', 1], $this->rows(
            '$zre->setEnabledAfter("boot"); $zre->traceFunction("boot", $store("functionName"), $store("returnValue"));
            $zre->traceFunction("early", $store("functionName"), null);',
            'function early() {} function boot() { return 1; } early(); boot();',
        ));
    }

    public function testTheCallSite(): void
    {
        $script = $this->script("function f() {}\nf();\narray_map('f', [1]);");
        self::assertSame([$script, 2, $script, 3], $this->rows(
            '$zre->traceFunction("f", $store("calledFromFile"), $store("calledFromLine"));',
            $script,
        ));
    }

    public function testCallbacksOfAnyShape(): void
    {
        self::assertSame(['one', 'private'], $this->rows(
            'class Old { static $seen; function __construct($zre) { $zre->traceFunction("g", "Old::one", [$this, "two"]); }
                static function one(&$context) { self::$seen = "one"; return false; }
                private function two($context, &$storage) { $storage["T"] = [self::$seen, "private"]; return ["ignored"]; } }
            $zre->traceFunction("f", function () {}, fn () => 5); new Old($zre);',
            'function f() { return 1; } function g() { return 2; } echo f(), g();',
        ));
    }

    public function testMethodsGoByTheirDeclaringClassWhichNeedNotBeLoaded(): void
    {
        self::assertSame(['A::make', 'A::__construct', 'A::run', 'A::run', 'A::__destruct'], $this->rows(
            'foreach (["make", "__construct", "run", "__destruct"] as $method) { $zre->traceFunction("A::$method", $store("functionName"), null); }
            $zre->traceFunction("B::run", $store("functionName"), null);',
            'eval("class A { static function make() { return new static(); } function __construct() {} function run() {} function __destruct() {} }
                class B extends A {}"); $b = B::make(); $b->run(); $b->run(...)(); unset($b);',
        ));
    }

    public function testInternalFunctionsAreTracedAndTrigger(): void
    {
        self::assertSame([[], ['tomorrow'], ['f', 1], [['A', 'b'], [2]], ['f', 3]], $this->rows(
            '$zre->setEnabledAfter("session_start");
            foreach (["session_start", "DateTime::modify", "call_user_func", "call_user_func_array"] as $name) {
                $zre->traceFunction($name, null, $store("functionArgs"));
            }',
            'function f($n) { return $n; } class A { static function b() {} }
            $f = "f"; call_user_func($f, 0); session_start(); (new class extends DateTime {})->modify("tomorrow");
            call_user_func($f, f(1)); call_user_func_array(["A", "b"], [2]); $call = "call_user_func"; $call("f", 3); $f(4);',
            ['session.save_path' => $this->scratch],
        ));
    }

    public function testCallbacksChangeWhatIsTraced(): void
    {
        self::assertSame(['once', 'strrev', 'known'], $this->rows(
            '$zre->traceFunction("once", function () use ($zre, $store) {
                $zre->untraceFunction("once");
                $zre->traceFunction("known", null, $store("functionName"));
                $zre->traceFunction("strrev", null, $store("functionName"));
            }, $store("functionName"));',
            'function known() { return strrev(PHP_SAPI . $GLOBALS["x"]); } function once() {} $x = 1; known(); once(); once(); $GLOBALS["x"]++; known();',
        ));
    }

    public function testArgumentsAreLiveObjectsAndTheResultIsAlwaysThere(): void
    {
        self::assertSame([1, 2, null], $this->rows(
            '$zre->traceFunction("f", fn ($c, &$s) => $s["T"][] = $c["functionArgs"][0]->n,
                fn ($c, &$s) => array_push($s["T"], $c["functionArgs"][0]->n, $c["returnValue"]));',
            'function f($object) { $object->n++; $object = null; } f((object) ["n" => 1]);',
        ));
    }

    public function testCallbacksRunProgramCodeAndSeeItsStack(): void
    {
        $this->script('return "included";', 'plugins/enabled/test/part.php');
        self::assertSame([5, 'global', 'included', 1, 'f', 2, 'outer'], $this->rows(
            '$zre->traceFunction("f", function ($c, &$s) {
                $stack = debug_backtrace();
                $s["T"] = [f(5), $GLOBALS["setting"], include __DIR__ . "/part.php", (new ReflectionFunction("f"))->getNumberOfParameters()];
                array_push($s["T"], $stack[1]["function"], $stack[1]["line"], $stack[2]["function"]);
            }, null);',
            "function f(\$n) { return \$n; }\nfunction outer() { f(1); }\n\$setting = 'global'; outer();",
        ));
    }

    public function testTheFileRunsFirstAndItsVariablesAreItsOwn(): void
    {
        $this->script('namespace Old; class Counter { public $n = 0; function add($c, &$s) { $s["T"][] = ++$this->n . label(); } }', 'plugins/enabled/test/Counter.php');
        $this->plugin('$zre = "another plugin\'s"; $shared = 1;', 'z');
        $this->plugin('namespace Old; require_once __DIR__ . "/Counter.php";
            function label() { global $zre; return get_class($zre); }
            $zre = new \ZRayExtension("old", true); $shared = 2; $zre->traceFunction("f", null, [new Counter(), "add"]);');
        self::assertSame(['1ZRayExtension', '2ZRayExtension'], self::tabs($this->capture(
            'function f() {} f(); f(); var_dump(isset($shared), array_key_exists("zre", $GLOBALS), get_included_files()[0]);',
        ))['T']);
    }

    public function testTracingOutlastsShutdownFunctionsAndDestructors(): void
    {
        self::assertSame(['Late::emit', 'Late::__destruct'], $this->rows(
            'class Late { function emit() {} function __destruct() {} }
            register_shutdown_function([$late = new Late(), "emit"]);
            $zre->traceFunction("Late::emit", null, $store("functionName")); $zre->traceFunction("Late::__destruct", $store("functionName"), null);',
            'exit("done");',
        ));
    }

    public function testStorageIsUsedLoosely(): void
    {
        $this->plugin('$zre = new ZRayExtension("old", true);
            $zre->traceFunction("f", function ($c, &$s) {
                $s["Null"] = null; $s["Whole"] = [["a" => 1], ["b" => 2]]; $s["Object"] = (object) ["a" => fn () => 1];
                $s["Keyed"]["same"] = $c["timesCalled"]; $s["Context"][] = $c;
            }, null);
            $zre->traceFunction("g", function ($c, &$s) { register_shutdown_function(function () use (&$s) { $s["Kept"][] = "later"; }); }, null);
            $zre->traceFunction("h", fn ($c, &$s) => $s = "no array", null);');
        $tabs = self::tabs($this->capture('function f() {} function g() {} function h() {} f(); g(); h(); f();'));

        self::assertSame([[], ['same' => 2], ['later']], [$tabs['Null'], $tabs['Keyed'], $tabs['Kept']]);
        self::assertSame([['a' => 1], ['b' => 2], ['a' => 1], ['b' => 2]], $tabs['Whole']);
        self::assertSame(['@class' => 'stdClass', 'a' => ['@class' => 'Closure']], $tabs['Object'][0]);
        self::assertSame(['f', 'f'], array_column($tabs['Context'], 'functionName'));
    }

    public function testPluginsShareAName(): void
    {
        $this->plugin('$zre = new ZRayExtension("old", true); $zre->traceFunction("f", fn ($c, &$s) => $s["T"][] = "other", null);', 'other');
        self::assertSame(['other', 'f'], $this->rows('$zre->traceFunction("f", $store("functionName"), null);', 'function f() {} f();'));
    }

    public function testOldCodeWarnsThrowsAndStoresSecrets(): void
    {
        $this->plugin('$zre = new ZRayExtension("old", true); $zre->logo = 1; $zre->traceFunction("f", null, function ($c, &$s) {
            $s["User"][] = ["user_pass" => "Sx-a-hash", "name" => $c["missing"]]; create_function("", "");
        });');
        $capture = $this->capture('function f() {} f(); echo "ok";');
        self::assertSame(['Deprecated', 'Warning', 'Error'], array_column($capture['errors'], 'level'));
        self::assertSame([['user_pass' => '[masked]', 'name' => null]], $capture['tabs'][0]['rows']);
    }

    public function testTheFileMayBeInAFolderOfItsOwnBesidePanels(): void
    {
        $this->script('$zre = new ZRayExtension("old", true); $zre->traceFunction("f", fn ($c, &$s) => $s["T"][] = 1, null);', 'plugins/enabled/p/zray/zray.php');
        $this->script('class Module extends ZRay\ZRayModule {}', 'plugins/enabled/p/zray/Module.php');
        self::assertSame(['T' => [1]], self::tabs($this->capture('function f() {} f();')));
    }
}
