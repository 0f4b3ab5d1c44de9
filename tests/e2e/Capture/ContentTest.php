<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

final class ContentTest extends TestCase
{
    use Capturing;

    public function testACaptureHoldsTheRequestTheResponseAndEveryCall(): void
    {
        $capture = $this->capture(
            'function work() { return strrev($_POST["name"]); }
            session_start(); $_SESSION["cart"] = [1, 2.5, NAN, null, new ArrayObject(["é" => true]), STDIN];
            set_error_handler(fn () => true); header("X-Answer: 42", true, 201);
            for ($i = 0; $i < 3; $i++) { echo work(), $undefined; }
            @hex2bin("x"); new PDO("sqlite::memory:"); unset($_GET["page"]);',
            ['QUERY_STRING' => 'page=2', 'REQUEST_URI' => '/cart?page=2', 'HTTP_HOST' => 'shop.test'] +
                ['CONTENT_TYPE' => 'application/x-www-form-urlencoded', 'HTTP_X_TEST_ID' => '7'],
            ['session.save_path' => $this->scratch, 'cbox_telemetry.auto' => 0, 'auto_prepend_file' =>
                $this->script('define("STDIN", fopen("php://memory", "r"));')],
            'name=abc',
            extensions: ['pdo_sqlite'],
        );

        self::assertSame(['POST', 'http://shop.test/cart?page=2', 201], [$capture['method'], $capture['url'], $capture['status']]);
        self::assertGreaterThan(0, $capture['duration_ms']);
        self::assertSame(!Build::isSanitized(), $capture['peak_bytes'] > 0, 'Only PHP\'s own allocator has a peak');
        self::assertContains(['X-Test-Id', '7'], $capture['request']['headers']);
        self::assertContains(['X-Answer', '42'], $capture['response']['headers']);
        self::assertSame(['name=abc', 'cbacbacba'], [$capture['request']['body']['text'], $capture['response']['body']['text']]);
        self::assertSame([['page' => '2'], ['name' => 'abc']], [$capture['variables']['_GET'], $capture['variables']['_POST']]);
        self::assertSame(
            ['cart' => [1, 2.5, 'NAN', null, ['@class' => 'ArrayObject', 'é' => true], 'resource (stream)']],
            $capture['variables']['_SESSION'],
        );
        self::assertSame(
            [['Warning', 4, 3], ['Warning (silenced)', 5, 1]],
            array_map(static fn ($error) => [$error['level'], $error['line'], $error['count']], $capture['errors']),
        );
        self::assertSame(3, array_column($capture['functions'], 'calls', 'function')['work']);
        self::assertSame(['pdo.connect'], array_column($capture['operations'], 'name'));
    }

    /** @dataProvider responses */
    public function testTheResponseIsWhatItWouldHaveBeen(string $code, int $status, array $body, ?string $error = null): void
    {
        $capture = $this->capture($code, ini: ['memory_limit' => '16M', 'max_execution_time' => 1, 'log_errors' => 0]);
        self::assertSame([$status, $body], [$capture['status'], array_intersect_key($capture['response']['body'], $body)]);
        self::assertSame($error, isset($capture['errors'][0]) ? strtok($capture['errors'][0]['message'], ' ') : null);
    }

    public static function responses(): iterable
    {
        yield 'none' => ['header("Location: /elsewhere");', 302, ['size' => 0]];
        yield 'a CGI status' => ['header("Status: 404 Gone");', 404, ['size' => 0]];
        yield 'streamed' => ['foreach ([1, 2, 3] as $n) { echo $n; flush(); }', 200, ['text' => '123']];
        yield 'filtered' => ['ob_start(fn ($text) => strrev($text)); echo "abc", ob_get_level();', 200, ['text' => '1cba']];
        yield 'binary' => ['echo pack("N*", ...range(1, 1000));', 200, ['size' => 4000, 'omitted' => 'binary']];
        yield 'compressed' => ['header("Content-Encoding: br"); echo "abc";', 200, ['omitted' => 'compressed']];
        yield 'not UTF-8' => ['echo "caf\xe9 ok";', 200, ['text' => "caf\u{fffd} ok"]];
        yield 'huge' => [
            'for ($i = 0; $i < 100; $i++) { echo str_repeat("€", 10000); }',
            200,
            ['size' => 3000000, 'text' => str_repeat('€', 87381) . '[cut: 2737857 more bytes]', 'cut' => true],
        ];
        yield 'exit' => ['register_shutdown_function(fn () => print "b"); exit("a");', 200, ['text' => 'ab']];
        yield 'an exception' => ['throw new Exception("no");', 500, ['size' => 0], 'Uncaught'];
        yield 'a syntax error' => ['no such syntax', 500, ['size' => 0], 'syntax'];
        yield 'out of memory' => ['for ($a = [];;) { $a[] = str_repeat("x", 1000); }', 500, ['size' => 0], 'Allowed'];
        yield 'out of time' => ['for (;;);', 500, ['size' => 0], 'Maximum'];
    }

    public function testABodyThatTheProgramNeverReadIsKeptButAnUploadIsNot(): void
    {
        $capture = $this->capture('', ['REQUEST_METHOD' => 'PUT', 'CONTENT_TYPE' => 'application/json'], body: '{"a":1}');
        self::assertSame('{"a":1}', $capture['request']['body']['text']);

        $upload = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nthe file's bytes\r\n--b--\r\n";
        $capture = $this->capture('readfile($_FILES["f"]["tmp_name"]) && ob_clean();', [
            'CONTENT_TYPE' => 'multipart/form-data; boundary=b',
        ], ['output_buffering' => 4096], $upload);
        self::assertSame(['multipart', 'a.txt'], [$capture['request']['body']['omitted'], $capture['variables']['_FILES']['f']['name']]);
        $this->assertInNoRecord("the file's bytes");
    }

    public function testCyclicHugeAndDeepValuesAreCutVisibly(): void
    {
        $session = ($capture = $this->capture(
            'class Loud { private $hidden = 1; function __debugInfo() { echo "called"; } }
            $object = new stdClass(); $object->self = $object;
            $array = [1]; $array[] = &$array;
            for ($deep = $wide = [], $i = 0; $i < 5000; $i++) { $deep = [$deep]; }
            for ($i = 0; $i < 15; $i++) { $wide = array_fill(0, 100, $wide); }
            $_SESSION = compact("object", "array", "deep", "wide") + ["long" => str_repeat("x", 5000000), "many" => range(1, 100000)];
            $_SESSION += ["loud" => new Loud(), "a\0b" => "c\0d"];
            for ($i = 0; $i < 300; $i++) { @trigger_error("number $i"); }',
        ))['variables']['_SESSION'];

        self::assertSame('[recursion]', $session['object']['self']);
        self::assertStringContainsString('[recursion]', json_encode($session['array']));
        self::assertSame(str_repeat('[', 15) . '"[cut: too deep]"' . str_repeat(']', 15), json_encode($session['deep']));
        self::assertStringEndsWith('x[cut: 4983616 more bytes]', $session['long']);
        self::assertSame([1000, '[cut: 99000 more]'], array_slice($session['many'], -2));
        self::assertSame([['@class' => 'Loud', 'hidden' => 1], "c\0d"], [$session['loud'], $session['a?b']]);
        self::assertSame([300, '[cut: 100 more]'], [$capture['error_count'], end($capture['errors'])]);
        self::assertLessThan(1 << 20, filesize($this->captures()[0]));
    }

    public function testTheProgramCanTraceItselfDuringACapture(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", fn () => [web3tracer_disable(), web3tracer_enable()], null);');
        $capture = $this->capture('function f() {} web3tracer_enable(); f(); echo implode(" ", array_keys(web3tracer_disable()));');
        self::assertSame('{main} f', $capture['response']['body']['text']);
        self::assertSame(1, array_column($capture['functions'], 'calls', 'function')['f']);
    }
}
