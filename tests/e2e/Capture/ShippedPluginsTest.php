<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Laravel\LaravelTestCase;
use Cbox\Tests\Support\Servers\MariaDb;
use Cbox\Tests\Support\Servers\Web;

final class ShippedPluginsTest extends LaravelTestCase
{
    use Capturing;

    private function shippedTabs(string $code, array $extensions, array $params = []): array
    {
        return self::tabs($this->capture($code, $params, ['cbox_telemetry.capture.plugin_dir' => $this->shipped], extensions: $extensions));
    }

    private static function columns(array $rows, string ...$names): array
    {
        return array_map(static fn ($row) => array_map(static fn ($name) => $row[$name] ?? null, $names), array_values($rows));
    }

    public function testPdoQueriesHaveTheirTimeCallSiteAndRepeats(): void
    {
        $this->script('function run($pdo, $id) { $s = $pdo->prepare("select ?"); $s->bindValue(1, $id); $s->execute(); }', 'vendor/orm.php');
        $script = $this->script('require __DIR__ . "/vendor/orm.php"; $pdo = new PDO("sqlite::memory:");
            $pdo->exec("create table t (a)");
            foreach (["Sx1", "Sx2", "Sx3"] as $id) { run($pdo, $id); }
            $pdo->prepare("select :a")->execute(["a" => "Sx4"]);
            try { $pdo->prepare("nonsense"); } catch (PDOException) {}
            $pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT); $pdo->query("select b from t"); echo $pdo->errorCode();');
        $tabs = $this->shippedTabs($script, ['pdo_sqlite']);

        self::assertSame([
            ['create table t (a)', [], 0, "$script:2"],
            ['select ?', [1 => '[masked]'], 0, "$script:3"],
            ['select ?', [1 => '[masked]'], 1, "$script:3"],
            ['select ?', [1 => '[masked]'], 2, "$script:3"],
            ['select :a', ['a' => '[masked]'], 0, "$script:4"],
            ['nonsense', [], 0, "$script:5"],
            ['select b from t', [], 0, "$script:6"],
        ], self::columns($tabs['Queries'], 'SQL', 'Bindings', 'Repeats', 'Called from'));
        self::assertStringContainsString('syntax error', $tabs['Queries'][5]['Error']);
        self::assertSame('no such column: b', $tabs['Queries'][6]['Error']);
        self::assertSame([['select ?', 3]], self::columns($tabs['Repeated queries'], 'SQL', 'Times'));
        $this->assertInNoRecord('Sx1', 'Sx2', 'Sx3', 'Sx4');
    }

    public function testLargeQueriesDoNotUseUpTheProgramsMemory(): void
    {
        $capture = $this->capture(
            '$pdo = new PDO("sqlite::memory:"); for ($i = 0; $i < 40; $i++) { $pdo->exec(str_pad("select $i --", 500000, "-")); } echo "done";',
            ini: ['cbox_telemetry.capture.plugin_dir' => $this->shipped, 'memory_limit' => '8M'],
            extensions: ['pdo_sqlite'],
        );
        self::assertCount(40, self::tabs($capture)['Queries']);
    }

    public function testMysqliQueriesInBothStyles(): void
    {
        $this->requireExtensions('mysqli');
        $rows = $this->shippedTabs('$db = new mysqli("127.0.0.1", "u", "Sx-password", "information_schema", ' . MariaDb::get()->port . ');
            $db->query("select sleep(0.02)"); mysqli_query($db, "select 2"); $db->execute_query("select ?", ["Sx1"]);
            $s = mysqli_prepare($db, "select ?, 4"); $value = "Sx2"; $s->bind_param("s", $value); mysqli_stmt_execute($s); $s->close();
            try { $db->execute_query("set sql_mode = ?", ["Sx-quoted-in-the-error"]); } catch (Exception $e) { echo $e->getMessage(); }', ['mysqli'])['Queries'];

        self::assertSame(
            [['select sleep(0.02)', []], ['select 2', []], ['select ?', ['[masked]']], ['select ?, 4', ['[masked]']]],
            self::columns(array_slice($rows, 0, 4), 'SQL', 'Bindings'),
        );
        self::assertGreaterThanOrEqual(20, $rows[0]['Time (ms)']);
        self::assertStringContainsString("to the value of '[masked]'", $rows[4]['Error']);
        $this->assertInNoRecord('Sx1', 'Sx2', 'Sx-');
    }

    public function testOutgoingRequestsThroughCurlAndStreams(): void
    {
        [$url, $closed] = ['http://127.0.0.1:' . Web::get()->port, 'http://127.0.0.1:' . Web::get()->closedPort];
        $rows = $this->shippedTabs("[\$url, \$closed] = ['$url', '$closed'];" . '
            $post = curl_init("$url/a?api_key=Sx1"); curl_setopt($post, CURLOPT_POSTFIELDS, ""); curl_exec($post); curl_exec(curl_init("$closed/"));
            $multi = curl_multi_init(); curl_multi_add_handle($multi, $handle = curl_init("$url/b"));
            do { curl_multi_exec($multi, $running); curl_multi_select($multi, 0.01); } while ($running);
            var_dump(curl_multi_info_read($multi)["result"]); curl_multi_remove_handle($multi, $handle);
            echo file_get_contents("$url/c"), fread(fopen("$url/d", "r"), 5), strlen(file_get_contents(__FILE__));', ['curl'])['HTTP'];

        self::assertSame([
            ['POST', "$url/a?api_key=[masked]", 200, 5],
            ['GET', "$closed/", null, 0],
            ['GET', "$url/b", 200, 5],
            ['GET', "$url/c", null, 5],
            ['GET', "$url/d", 200, null],
        ], self::columns($rows, 'Method', 'URL', 'Status', 'Bytes'));
        self::assertStringContainsString('connect', $rows[1]['Error']);
    }

    public function testALaravelRequest(): void
    {
        $root = $this->application(env: ['MAIL_PASSWORD' => 'Sx-from-dot-env', 'LOG_CHANNEL' => 'single']);
        file_put_contents("$root/routes/api.php", '
            Event::listen("order.*", fn () => null);
            Route::get("/orders/{order}", function ($order) {
                Cache::remember("total", 60, fn () => DB::table("jobs")->where("queue", "Sx1")->count()); Cache::get("total");
                Event::dispatch("order.none"); Log::warning("Late", ["order" => $order, "note" => env("MAIL_PASSWORD")]);
                return view()->file(base_path("order.blade.php"), ["order" => $order]);
            })->name("orders.show");', FILE_APPEND);
        file_put_contents("$root/order.blade.php", 'Order {{ $order }}');
        $tabs = $this->shippedTabs("$root/public/index.php", self::extensions(), ['REQUEST_URI' => '/orders/7', 'HTTP_HOST' => 'shop']);

        self::assertSame(
            [['GET, HEAD', 'orders/{order}', 'orders.show', ['order' => '7']]],
            self::columns($tabs['Route'], 'Methods', 'URI', 'Name', 'Parameters'),
        );
        $middleware = array_column($tabs['Middleware'], 'Scope', 'Middleware');
        self::assertCount(count($middleware), $tabs['Middleware']);
        self::assertSame('global', $middleware['Illuminate\Http\Middleware\HandleCors']);
        self::assertSame('route', $middleware['Illuminate\Routing\Middleware\SubstituteBindings']);
        self::assertStringStartsWith("Closure at $root/routes/api.php:", array_column($tabs['Events'], 'Listeners', 'Event')['order.none']);
        self::assertSame([["$root/order.blade.php", 'order']], self::columns($tabs['Views'], 'Path', 'Variables'));
        self::assertSame([['miss', 'total'], ['write', 'total'], ['hit', 'total']], self::columns($tabs['Cache'], 'Action', 'Entry'));
        self::assertSame([['Level' => 'warning', 'Message' => 'Late', 'Context' => ['order' => '7', 'note' => '[masked]']]], $tabs['Logs']);
        self::assertStringStartsWith("$root/routes/api.php:", end($tabs['Queries'])['Called from']);
        $this->assertInNoRecord('Sx1', 'Sx-', 'base64:');
    }

    public function testLaravelsSessionIdAndTheBindingsInItsMessagesAreMasked(): void
    {
        $root = $this->application(env: ['LOG_CHANNEL' => 'single']);
        file_put_contents("$root/routes/api.php", '
            Route::get("/", function () {
                $session = new Illuminate\Session\Store("s", new Illuminate\Session\CacheBasedSessionHandler(Cache::store(), 1));
                $session->setId(str_pad("Sx2", 40, "0")); $session->start();
                try { DB::table("none")->where("a", "Sx1")->where("b", "Sx-a-binding")->get(); } catch (Exception $e) { report($e); }
                return $e->getBindings()[1];
            });', FILE_APPEND);
        $tabs = $this->shippedTabs("$root/public/index.php", self::extensions(), ['REQUEST_URI' => '/', 'HTTP_HOST' => 'shop']);

        self::assertSame([['miss', '[masked]']], self::columns($tabs['Cache'], 'Action', 'Entry'));
        self::assertStringEndsWith('none (SQL: select * from "none" where "a" = ? and "b" = ?)', $tabs['Logs'][0]['Message']);
        $this->assertInNoRecord('Sx1', 'Sx2', 'Sx-');
    }

    public function testTheBindingsOnLaravelsErrorPageAreMasked(): void
    {
        $this->track();
        $root = $this->application(env: ['APP_DEBUG' => 'true', 'LOG_CHANNEL' => 'single']);
        file_put_contents("$root/composer.json", '{"autoload": {"psr-4": {"App\\\\": "app/"}}}');
        file_put_contents("$root/routes/api.php", '
            Route::get("/", fn () => DB::table("jobs")->where("queue", strrev("gnidnib/a-xS"))->count() . throw new Exception());', FILE_APPEND);
        $response = $this->request(
            "$root/public/index.php",
            ['REQUEST_URI' => '/', 'HTTP_HOST' => 'shop', 'HTTP_COOKIE' => "zraytok=$this->token"],
            ['cbox_telemetry.capture.plugin_dir' => $this->shipped],
            extensions: self::extensions(),
        );

        self::assertStringContainsString('Sx-a', substr($response->body, 0, 256 << 10));
        $this->assertInNoRecord('Sx-a');
    }
}
