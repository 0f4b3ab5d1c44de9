<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\TestCase;

/** Each secret has "Sx" in it. Those of under 8 bytes can be found by their names alone. */
final class MaskingTest extends TestCase
{
    use Capturing;

    public function testSecretsAreMaskedByNameEverywhere(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", null, function ($c, &$s) {
            $s["Rows"][] = ["deep" => [(object) ["Api-KEY" => "Sx1"]], "dsn string" => "mysql:host=h;password=Sx2;port=1"];
            $s["Rows"]["secret"] = ["any" => ["depth" => "Sx3"]];
            $s["Rows"][] = ["sql" => "update u set `password` = \'Sx\'\'4\' where pass = ? and pin = 1234", "BINDINGS" => ["Sx5", 6]];
            $s["Tokens"][] = "Sx7";
        });');
        $capture = $this->capture(
            'function f() {} f(); $_ENV["DB_PASSWORD"] = "Sx8"; $_SESSION["user"]["PassWord"] = "Sx9";
            header("Set-Cookie: id=Sx10; Domain=shop.example"); header("Location: https://u:Sx11@shop.example/?a=1&sig=Sx12", true, 200);
            echo json_encode(["ok" => "yes", "access_token" => "Sx\"13", "keys" => [["x" => "Sx14"], 1515], "in" => json_encode(["pwd" => "Sx16"])]);',
            ['QUERY_STRING' => $query = 'q=shoes&ToKeN=Sx17&u%5Bpass%5D=Sx18', 'REQUEST_URI' => "/?$query", 'HTTP_HOST' => 'h'] +
                ['HTTP_AUTHORIZATION' => 'Bearer Sx19', 'HTTP_X_API_KEY' => 'Sx20', 'HTTP_COOKIE' => 'any=Sx21', 'APP_SECRET' => 'Sx22'] +
                ['HTTP_REFERER' => 'http://h/reset?token=Sx23', 'CONTENT_TYPE' => 'application/x-www-form-urlencoded'],
            body: 'author=me&password=a "Sx24;&user[0][secret]=Sx25',
        );

        self::assertSame('http://h/?q=shoes&ToKeN=[masked]&u%5Bpass%5D=[masked]', $capture['url']);
        self::assertSame('author=me&password=[masked]&user[0][secret]=[masked]', $capture['request']['body']['text']);
        self::assertSame(
            ['ok' => 'yes', 'access_token' => '[masked]', 'keys' => [['x' => '[masked]'], '[masked]'], 'in' => '{"pwd":"[masked]"}'],
            json_decode($capture['response']['body']['text'], true),
        );
        self::assertSame(['any' => '[masked]', 'zraytok' => '[masked]'], $capture['variables']['_COOKIE']);
        self::assertContains(['Location', 'https://u:[masked]@shop.example/?a=1&sig=[masked]'], $capture['response']['headers']);
        self::assertSame(
            ['sql' => "update u set `password` = '[masked]' where pass = ? and pin = [masked]", 'BINDINGS' => ['[masked]', '[masked]']],
            self::tabs($capture)['Rows'][1],
        );
        $this->assertInNoRecord($this->token, 'Sx\\', "Sx'", ...array_map(static fn ($n) => "Sx$n", range(1, 9)));
    }

    public function testALongSecretIsRemovedWhereverElseItOccursAndHoweverItIsEncoded(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("login", fn ($c, &$s) => $s["Calls"][] = $c["functionArgs"], null);');
        $capture = $this->capture(
            'function login($user, $password) {}
            function fail($text) { throw new Exception(); }
            login("me", "an argument: Sx-one");
            $body = json_decode(file_get_contents("php://input"), true); $secret = $body["user"]["password"];
            cbox_telemetry_annotate(["name" => "for $secret"]); web3tracer_tag($secret);
            $_SESSION = [$secret => "as a key", "id" => (int) $_GET["pin"], (int) $_GET["pin"] => 1, "cut" => str_repeat(".", 16370) . $secret];
            echo $secret, urlencode($secret), rawurlencode($secret), htmlspecialchars($secret), json_encode($secret), "|";
            echo substr($_SERVER["HTTP_AUTHORIZATION"], 7), $_COOKIE["s"], $body["late"]["token"], " ' . $this->token . '|kept";
            fail($secret);',
            ['CONTENT_TYPE' => 'application/json', 'QUERY_STRING' => 'pin=4242424242'] +
                ['HTTP_AUTHORIZATION' => 'Bearer Sx-three-three', 'HTTP_COOKIE' => 's=Sx-four%3D%3D'],
            ['zend.exception_ignore_args' => 0, 'log_errors' => 0],
            json_encode(['user' => ['password' => 'Sx-two/two "é" & two'], 'pad' => str_repeat('x', 300000), 'late' => ['token' => 'Sx-five-five']]),
        );

        self::assertSame('[masked]"[masked]"|[masked] [masked]|kept', $capture['response']['body']['text']);
        self::assertStringContainsString("fail([masked])", $capture['errors'][0]['message']);
        $this->assertInNoRecord('Sx-', '4242424242', $this->token);
    }

    public function testSecretsAreMaskedInWhatPhpItselfPrints(): void
    {
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("pay", fn ($c, &$s) => $s["Calls"][] = $c["functionArgs"], null);');
        $capture = $this->capture('class User { protected $password = "Sx1"; public $name = "Ada"; private $apiKey = "Sx2"; }
            function pay($amount, #[SensitiveParameter] $card) {} pay(5, "Sx-of-a-card");
            $json = json_encode(["token" => "Sx\"3", "name" => "Ada"], JSON_THROW_ON_ERROR);
            print_r(new User()); ob_start(); var_dump(new User()); echo strstr(ob_get_clean(), "{"); var_export(new User()); echo serialize(["pwd" => "Sx4", "name" => "Ada"]);
            echo htmlspecialchars($json), str_replace("\"", "\\\\u0022", $json);');
        self::assertSame(6, substr_count($capture['response']['body']['text'], 'Ada'));
        $this->assertInNoRecord('Sx1', 'Sx2', 'Sx\\', 'Sx4', 'Sx-');
    }

    public function testHarmlessNamesStayReadable(): void
    {
        $values = ['author' => 'Ada Lovelace', 'keyword' => 'telescopes', 'passenger' => 'Grace Hopper', 'SESSION_DRIVER' => 'database'];
        $page = '<a href="https://example.test/a@b?x=1">Token::class</a><script>var o={key:e.key}; key = f(1)</script>';
        $capture = $this->capture(
            sprintf('echo %s;', var_export($page, true)),
            ['QUERY_STRING' => http_build_query($values), 'PWD' => $this->scratch],
        );
        self::assertSame([$values, $page], [$capture['variables']['_GET'], $capture['response']['body']['text']]);
        self::assertStringStartsWith($this->scratch, $capture['variables']['_SERVER']['SCRIPT_FILENAME']);
    }

    public function testWithMaskingOffOnlyTheTokenIsRemoved(): void
    {
        $capture = $this->capture('', ['QUERY_STRING' => 'password=hunter2hunter2'], ['cbox_telemetry.capture.mask' => 0]);
        self::assertSame([false, ['password' => 'hunter2hunter2']], [$capture['masked'], $capture['variables']['_GET']]);
        self::assertSame(['a' => 'b', 'zraytok' => '[masked]'], $capture['variables']['_COOKIE']);
        $this->assertInNoRecord($this->token);
    }

    public function testWithMoreSecretsThanFitEveryTextIsMasked(): void
    {
        $secrets = array_map(static fn ($n) => sprintf('Sx-%08d', $n), range(1, 270000));
        $capture = $this->capture('echo "Sx-00269999";', ['CONTENT_TYPE' => 'application/json'], body: json_encode(['tokens' => $secrets]));
        self::assertSame('[masked]', $capture['response']['body']['text']);
        $this->assertInNoRecord('Sx-0');
    }
}
