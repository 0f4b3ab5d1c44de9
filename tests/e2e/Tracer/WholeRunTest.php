<?php

declare(strict_types=1);

namespace Cbox\Tests\Tracer;

use Cbox\Tests\Support\TestCase;

/** CBOX_TRACE=1 */
final class WholeRunTest extends TestCase
{
    use Tracing;

    private function records(): array
    {
        return array_map(static fn ($row) => "$row[kind] in $row[state]", $this->drain(['list', '--json'])->json());
    }

    public function testTheRunIsOneRecordThatIsNeverDelivered(): void
    {
        $graph = $this->tracedWhole('class Last { function __destruct() {} } $last = new Last(); strrev("a");');

        self::assertShape(['{main} > strrev' => 1, '{main} > Last::__destruct' => 1], $graph);
        self::assertSame(1, $graph->calls("(compile)($this->scratch/main.php)"));
        self::assertSame([[], ['trace in history']], [$this->events(), $this->records()]);
        $result = $this->drain(['requeue', $this->drain(['show', '--json'])->json()['id']]);
        self::assertSame([1, true], [$result->exitCode, str_contains($result->stderr, 'never delivered')]);
    }

    public function testChildrenDoNotInheritIt(): void
    {
        $result = $this->php('if (pcntl_fork() === 0) exit; pcntl_wait($status);
            echo json_encode([getenv("CBOX_TRACE"), isset($_SERVER["CBOX_TRACE"]), shell_exec("printenv CBOX_TRACE")]);', extensions: ['pcntl'], env: self::WHOLE_RUN);
        self::assertSame([[false, false, null], ['trace in history']], [$result->json(), $this->records()]);
    }

    public function testTheProgramsOwnTraceRunsInsideIt(): void
    {
        $own = $this->traced('function f() {} function g() { web3tracer_tag("t"); f(); } f(); web3tracer_enable(); g();', ['cbox_telemetry.tracer.enabled' => 0], env: self::WHOLE_RUN);

        $shared = ['{main} > g' => 1, 'g > (tag)(t)' => 1, '(tag)(t) > f' => 1];
        self::assertShape($shared, $own);
        self::assertShape($shared + ['{main} > f' => 1, '{main} > serialize' => 1, '{main} > file_put_contents' => 1], $this->newestTrace());
    }

    public function testTheSamplerRunsBesideIt(): void
    {
        $ini = ['cbox_telemetry.auto' => 1, 'cbox_telemetry.profiler.slow_ms' => 0, 'cbox_telemetry.profiler.ramp_ms' => 0];
        $graph = $this->tracedWhole('function work() { for ($i = 0; $i < 300000; $i++) md5("$i"); usleep(30000); } work();', $ini);

        self::assertShape(['{main} > work' => 1, 'work > md5' => 300000, 'work > usleep' => 1], $graph);
        $stacks = $this->drain(['export', '--format', 'folded', '--kind', 'profile'])->ok()->stdout;
        self::assertSame([true, true], [str_contains($stacks, ';work;md5 '), str_contains($stacks, ';work;usleep ')]);
    }

    public function testItSaysWhyThereIsNoTrace(): void
    {
        $cases = ['enabled is off' => ['cbox_telemetry.enabled' => 0], '/file' => ['cbox_telemetry.crash.dir' => $this->file('file', '')]];
        foreach ($cases as $why => $ini) {
            $result = $this->php('echo "ran";', $ini, env: self::WHOLE_RUN);
            self::assertSame([0, 'ran'], [$result->exitCode, $result->stdout]);
            self::assertMatchesRegularExpression("~CBOX_TRACE made no trace: .*$why~", $result->stderr);
        }
    }
}
