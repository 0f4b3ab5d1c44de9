<?php

declare(strict_types=1);

namespace Cbox\Tests\Capture;

use Cbox\Tests\Support\TestCase;

final class TrackingTest extends TestCase
{
    use Capturing;

    public function testOnlyTheRightTokenCapturesAndOnlyWhileTracking(): void
    {
        $right = ['QUERY_STRING' => "zraytok=$this->token"];
        $responses = [$this->request('echo 1;', $right)];
        $this->track();
        foreach (['', 'zraytok=', 'zraytok=wrong-token', "zraytok={$this->token}0", "zraytok[]=$this->token"] as $query) {
            $responses[] = $this->request('echo 1;', ['QUERY_STRING' => $query, 'HTTP_COOKIE' => $query]);
        }
        $responses[] = $this->request('echo 1;', ['QUERY_STRING' => 'zraytok=' . substr($this->token, 0, -1)]);
        $responses[] = $this->request('echo 1;', $right, ['cbox_telemetry.capture.enabled' => 0]);
        $responses[] = $this->request('echo 1;', $right, ['cbox_telemetry.enabled' => 0]);
        $this->drain(['track', 'stop'])->ok();
        $responses[] = $this->request('echo 1;', $right);

        self::assertSame([], $this->captures());
        foreach ($responses as $response) {
            self::assertDoesNotMatchRegularExpression('/Cookie|Cache/', $response->ok()->headers);
        }
    }

    public function testATokenLastsADay(): void
    {
        $this->track();
        $session = file_get_contents($path = glob("$this->spool/*/tracking")[0]);
        $times = unpack('Pstarted/Pexpires', $session, 8);
        self::assertSame(86400 * 10 ** 9, $times['expires'] - $times['started']);

        file_put_contents($path, substr_replace($session, pack('P', (time() - 1) * 10 ** 9), 16, 8));
        $this->request('echo 1;', ['QUERY_STRING' => "zraytok=$this->token"])->ok();
        self::assertSame([], $this->captures());
    }

    public function testATokenIsOneUsersAlone(): void
    {
        $this->requireRoot();
        $this->drain(['track', 'start', '--token', $this->token], user: 'daemon')->ok();
        $this->request('echo 1;', ['QUERY_STRING' => "zraytok=$this->token"], user: 'nobody')->ok();
        self::assertSame([], $this->captures());
        $this->request('echo 1;', ['QUERY_STRING' => "zraytok=$this->token"], user: 'daemon')->ok();
        self::assertCount(1, $this->captures());
    }

    public function testTheQuerySetsAPrivateCookieThatTheProgramCannotRemove(): void
    {
        $this->track();
        $code = 'header_remove(); header("Cache-Control: public"); header("CDN-Cache-Control: max-age=60");';
        $params = ['QUERY_STRING' => "zraytok=$this->token", 'HTTP_COOKIE' => 'zraytok=a-stale-token'];
        $cookie = "/^Set-Cookie: zraytok=$this->token; Max-Age=86\d{3}; Path=\/; HttpOnly; SameSite=Lax%s\r?$/m";

        $headers = $this->request($code, $params + ['HTTPS' => 'off'])->ok()->headers;
        self::assertMatchesRegularExpression(sprintf($cookie, ''), $headers);
        self::assertSame(['Cache-Control: private, no-store'], [...preg_grep('/cache/i', explode("\r\n", $headers))]);
        foreach ([['HTTPS' => 'on'], ['HTTP_X_FORWARDED_PROTO' => 'HTTPS']] as $secure) {
            self::assertMatchesRegularExpression(sprintf($cookie, '; Secure'), $this->request($code, $params + $secure)->headers);
        }

        $headers = $this->request($code, ['HTTP_COOKIE' => "zraytok=$this->token"])->ok()->headers;
        self::assertStringNotContainsString('Set-Cookie', $headers);
        self::assertStringContainsString('private, no-store', $headers);
        self::assertCount(4, $this->captures());
    }

    public function testNoDrainSendsACapture(): void
    {
        $id = $this->capture('echo 1;')['id'];
        self::assertSame(1, $this->drain(['requeue', $id])->exitCode);
        rename($path = $this->captures()[0], str_replace('/history/', '/pending/', $path));
        self::assertSame('', $this->drain()->stdout . $this->drain(['--kind', 'capture'])->stdout);
    }

    public function testAWorkerCapturesOnlyThoseOfItsRequestsThatHaveTheToken(): void
    {
        $this->track();
        $this->plugin('$p = new ZRayPlugin("p", true); $p->traceFunction("f", fn ($c, &$s) => $s["T"][] = $c["timesCalled"], null);');
        $pools = ['www' => [], 'off' => ['php_admin_value[cbox_telemetry.capture.enabled]' => 0]];
        $fpm = $this->fpm($pools, $this->settings(['opcache.file_update_protection' => 0]), ['opcache']);
        $script = $this->script('function f() { return getmypid(); } echo f(); fastcgi_finish_request(); f(); echo "late";');
        $token = ['QUERY_STRING' => "zraytok=$this->token"];

        $pid = $fpm->request($script)->ok()->body;
        foreach ([$token, [], $token, [], []] as $params) {
            self::assertSame($pid, $fpm->request($script, $params)->ok()->body);
        }
        $fpm->request($script, $token, 'off')->ok();
        $fpm->stop();
        self::assertCount(2, $this->captures());
        self::assertSame([['T' => [1, 2]], $pid], [self::tabs($this->newest()), $this->newest()['response']['body']['text']]);
    }
}
