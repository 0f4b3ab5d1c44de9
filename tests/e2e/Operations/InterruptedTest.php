<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

/** Calls during which the program's own code runs, and perhaps never returns. */
final class InterruptedTest extends OperationsCase
{
    public static function endings(): iterable
    {
        yield 'a fatal error' => ['ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);'];
        yield 'exit' => ['exit("leaving");'];
        yield 'an exception' => ['throw new Exception("from inside");'];
    }

    /** @dataProvider endings */
    public function testATransferThatIsCutShortIsCounted(string $ending): void
    {
        $operations = $this->unchangedOperations('
            register_shutdown_function(fn () => print file_get_contents("http://127.0.0.1:{http}/"));
            curl_exec(handle("http://127.0.0.1:{http}/", [CURLOPT_HEADERFUNCTION => function () { ' . $ending . ' }]));
        ', ['curl']);

        self::assertCounts(['curl.exec' => 1, 'stream.connect' => 1], $operations);
    }

    /** @dataProvider endings */
    public function testAConnectThatIsCutShortIsCounted(string $ending): void
    {
        $operations = $this->unchangedOperations('
            register_shutdown_function(fn () => print file_get_contents("https://127.0.0.1:{https}/"));
            set_error_handler(function () { ' . $ending . ' });
            pfsockopen("tls://missing.cbox.test", {https});
        ');

        self::assertCounts(['stream.connect' => 2], $operations);
    }

    public function testTransfersInInterleavedFibersAreEachCounted(): void
    {
        $operations = $this->unchangedOperations('
            $pause = function ($handle, $line) { Fiber::suspend(); return strlen($line); };
            $fetch = fn () => print curl_exec(handle("http://127.0.0.1:{http}/", [CURLOPT_HEADERFUNCTION => $pause]));
            $fibers = array_map(fn () => new Fiber($fetch), range(1, 12));
            array_map(fn ($fiber) => $fiber->start(), $fibers);
            foreach ($fibers as $fiber) { while (!$fiber->isTerminated()) { $fiber->resume(); } }
        ', ['curl']);

        self::assertCounts(['curl.exec' => 12], $operations);
        self::assertSame(4, $this->finished()['counters']['ops.overflow']);
    }

    public static function fiberOrders(): iterable
    {
        yield 'oldest first' => ['[0, 1, 2]'];
        yield 'newest first' => ['[2, 1, 0]'];
        yield 'middle first' => ['[1, 0, 2]'];
    }

    /** @dataProvider fiberOrders */
    public function testConnectsInInterleavedFibersAreCountedOnce(string $order): void
    {
        $operations = $this->unchangedOperations('
            class Host { function __toString() { Fiber::suspend(); return "127.0.0.1"; } }
            $fibers = array_map(fn () => new Fiber(fn () => attempt(fn () => fsockopen(new Host(), {http}))), range(0, 2));
            array_map(fn ($fiber) => $fiber->start(), $fibers);
            array_map(fn ($index) => $fibers[$index]->resume(), ' . $order . ');
        ');

        self::assertCounts(['stream.connect' => 3], $operations);
    }

    public function testAFiberLeftInsideAConnectHarmsNoOther(): void
    {
        $operations = $this->unchangedOperations('
            set_error_handler(fn () => Fiber::getCurrent() && Fiber::suspend());
            $left = new Fiber(fn () => fsockopen("missing.cbox.test", {http}));
            $left->start();
            echo file_get_contents("https://127.0.0.1:{https}/");
            unset($left);
            echo file_get_contents("https://127.0.0.1:{https}/");
        ');

        self::assertCounts(['stream.connect' => 3], $operations);
    }

    public function testAConnectFromAnErrorHandlerKeepsItsLookupToItself(): void
    {
        $operations = $this->operations('
            set_error_handler(function () { static $once; $once ??= (new Redis())->connect("slow.cbox.test", {redis}); });
            fsockopen("missing.cbox.test", {http});
        ', ['redis']);

        self::assertCounts(['redis.connect' => 1, 'stream.connect' => 1], $operations);
        self::assertLessThan($operations['redis.connect']['dns_ns'], $operations['stream.connect']['dns_ns']);
    }
}
