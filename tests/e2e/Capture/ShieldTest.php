<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\TestCase;

/** Whatever a plugin does wrong, capture() finds the response and the log unchanged. */
final class ShieldTest extends TestCase
{
    use Capturing;

    private const PROGRAM = '
        function f($fails) { return $fails ? throw new Exception("own") : "result"; }
        class Noisy { function __destruct() { echo "destructed "; } }
        $noisy = new Noisy(); @hex2bin("x"); ob_start();
        set_error_handler(fn ($type, $message) => print "handled: $message ");
        echo f(false), strrev(PHP_SAPI . $_SERVER["REQUEST_METHOD"]);
        try { f(true); } catch (Exception $e) { echo $e->getMessage(), $e->getPrevious()?->getMessage(); }
        (new Fiber(fn () => print f(false)))->start();
        echo $undefined, error_get_last()["message"], error_reporting(), ob_get_level(), eval("for (;;) { return 1; }");
        restore_error_handler(); var_dump(set_error_handler(null), set_exception_handler(null), gc_status()["runs"]);';

    /** @dataProvider misdeeds */
    public function testAMisdeedShowsInTheCaptureAlone(string $code, string $level, bool $alsoAtShutdown = true): void
    {
        $this->plugin('$p = new ZRayPlugin("good", true); $p->traceFunction("f", null, fn ($c, &$s) => $s["T"][] = 1);', 'good');
        $this->plugin($code, 'bad-at-loading');
        $this->plugin("\$bad = function () { $code };" . '
            foreach (["enter" => [$bad, null], "leave" => [null, $bad]] as $when => $callbacks) {
                $p = new ZRayPlugin("bad-at-$when", true); $p->traceFunction("f", ...$callbacks); $p->traceFunction("strrev", ...$callbacks);
            }' . ($alsoAtShutdown ? 'register_shutdown_function($bad);' : ''), 'bad-at-shutdown');
        $expected = ['bad-at-enter', 'bad-at-leave', 'bad-at-loading', ...($alsoAtShutdown ? ['bad-at-shutdown'] : [])];

        foreach ([[], ['opcache']] as $extensions) {
            $capture = $this->capture(self::PROGRAM, ini: ['display_errors' => 1], extensions: $extensions);
            $errors = array_filter($capture['errors'], static fn ($error) => $error['level'] === $level);
            self::assertEqualsCanonicalizing($expected, array_unique(array_column($errors, 'plugin')), json_encode($capture['errors']));
            self::assertSame([1, 1, 1], $capture['tabs'][0]['rows']);
        }
    }

    public static function misdeeds(): iterable
    {
        yield 'echo' => ['echo "noise"; flush();', 'Output'];
        yield 'an open buffer' => ['ob_start(); var_dump(1);', 'Output'];
        yield 'a warning' => ['error_reporting(E_ALL & ~E_WARNING); $a = $undefined;', 'Warning'];
        yield 'headers' => ['http_response_code(418); header("Location: /"); setcookie("a", "b");', 'Warning'];
        yield 'handlers' => ['set_error_handler(fn () => 1); set_exception_handler(fn () => 1); echo 1;', 'Output'];
        yield 'an exception' => ['throw new LogicException("bad");', 'LogicException'];
        yield 'exit' => ['exit(3);', 'Exit'];
        yield 'suspending' => ['Fiber::suspend();', 'FiberError'];
        yield 'a syntax error' => ['eval("no such syntax");', 'ParseError'];
        yield 'a compile error' => ['eval("namespace A; use B; foreach ([] as \$x) { class int {} }");', 'Fatal error', false];
        yield 'a fatal error' => ['array_map(fn () => trigger_error("bad", E_USER_ERROR), [1]);', 'Fatal error', false];
    }

    public function testAPluginsMemoryIsNotThePrograms(): void
    {
        $this->plugin('$kept = str_repeat("x", 30 << 20); $p = new ZRayPlugin("p", true); $p->traceFunction("f", fn () => $kept, null);');
        $program = 'function f() {} f(); echo strlen(str_repeat($_GET["c"], $_GET["mb"] << 20));';
        $ini = ['memory_limit' => '16M', 'log_errors' => 0];
        self::assertSame([], $this->capture($program, ['QUERY_STRING' => 'c=x&mb=10'], $ini)['errors']);
        self::assertCount(1, $this->capture($program, ['QUERY_STRING' => 'c=x&mb=20'], $ini)['errors']);
    }

    /** @dataProvider runaways */
    public function testAPluginThatNeverEndsEndsTheRequestAsTheProgramWould(string $code, string $message): void
    {
        $this->track();
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", function () { ' . $code . ' }, null);');
        $response = $this->request(
            'function f() {} register_shutdown_function(fn () => print "shut down"); f(); echo "went on";',
            ['QUERY_STRING' => "zraytok=$this->token"],
            ['memory_limit' => '16M', 'max_execution_time' => 1],
        );
        self::assertSame([true, 500, 'shut down'], [$response->complete, $response->status, $response->body]);
        self::assertStringStartsWith($message, $this->newest()['errors'][0]['message']);
    }

    public static function runaways(): iterable
    {
        yield 'time' => ['for (;;);', 'Maximum execution time'];
        yield 'memory' => ['str_repeat("x", 1 << 30);', 'Allowed memory size'];
    }

    public function testTheProgramsGarbageIsNotCollectedInACallback(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", function () {
            for ($i = 0; $i < 20000; $i++) { $o = new stdClass(); $o->self = $o; }
        }, null);');
        $capture = $this->capture('class Cycle { public $self; function __destruct() { echo "destructed"; } } function f() {}
            $cycle = new Cycle(); $cycle->self = $cycle; unset($cycle); f(); gc_collect_cycles(); var_dump(gc_enabled());');
        self::assertSame([], $capture['errors']);
    }

    public function testAPluginsAutoloaderMayFailOnTheProgramsClasses(): void
    {
        $this->script('class Helper { const NAME = "loaded"; }', 'plugins/enabled/test/Helper.php');
        $this->plugin('spl_autoload_register(function ($class) { echo $class; require __DIR__ . "/$class.php"; });
            $p = new ZRayPlugin("p", true); $p->traceFunction("f", fn ($c, &$s) => $s["T"][] = Helper::NAME, null);');
        $capture = $this->capture('spl_autoload_register(fn ($class) => $class === "Cart" && eval("class Cart {} echo 1;"));
            function f() {} f(); var_dump(class_exists("None")); echo (new Cart())::class;');

        self::assertSame(['loaded'], $capture['tabs'][0]['rows']);
        self::assertEqualsCanonicalizing(['Output', 'Warning', 'Error'], array_unique(array_column($capture['errors'], 'level')));
    }

    public function testACallbackLeavesTheLastJsonError(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("json_decode", null, fn ($c, &$s) => $s["T"][] = json_encode(1));');
        self::assertSame(['T' => ['1']], self::tabs($this->capture('json_decode("{"); echo json_last_error_msg();')));
    }

    public function testAPluginBesideTheProgramDoesNotOwnIt(): void
    {
        $this->settings();
        $this->script('$p = new ZRayPlugin("p", true); $p->traceFunction("f", null, fn ($c, &$s) => $s["T"][] = 1);', 'shop/zray.php');
        symlink("$this->scratch/shop", "$this->scratch/plugins/enabled/shop");
        $script = $this->script('function f() { echo "last words"; } register_shutdown_function("f");', 'shop/public/index.php');
        self::assertSame(['T' => [1]], self::tabs($this->capture($script)));
    }

    public function testTheContextIsInNeitherTheTraceNorTheMemoryLimit(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", null, fn () => null);');
        $capture = $this->capture(
            'class Noisy { function __destruct() { echo "destructed"; } } function f($a) { $a = null; } f(new Noisy());
            for ($i = 0; $i < 20000; $i++) { f($i); } echo strlen(str_repeat($_GET["c"], 18 << 20));',
            ['QUERY_STRING' => 'c=x'],
            ['memory_limit' => '16M', 'log_errors' => 0],
        );
        self::assertStringStartsWith('Allowed memory size', $capture['errors'][0]['message']);
        self::assertEqualsWithDelta(0, array_column($capture['functions'], 'memory_bytes', 'function')['f'], 4096);
    }
}
