<?php

declare(strict_types=1);

namespace Cbox\Tests\Doctor;

use Cbox\Tests\Support\Event;
use Cbox\Tests\Support\Receiver;
use Cbox\Tests\Support\RecordFile;

final class RecordsTest extends DoctorTestCase
{
    public function testRecordsThatNothingDrains(): void
    {
        $this->recordSlowRequests($this->serve(), 2);

        $found = $this->doctor(['not-drained']);
        self::assertSays('2 pending records, and has never been drained', $found['not-drained']);

        self::assertCount(2, Event::fromLines($this->cboxDrain()->ok()->stdout));
        self::assertEqualsWithDelta(time(), strtotime($this->doctor([])['drained']['drained_at']), 600);
    }

    /** @dataProvider limits */
    public function testSpoolAtItsLimit(string $setting, string $value): void
    {
        $this->recordSlowRequests($this->serve(ini: ["cbox_telemetry.spool.$setting" => $value]), 5);

        $found = $this->doctor(['not-drained', 'spool-full', 'dropped']);

        self::assertSays('takes no more profile records', $found['spool-full']);
    }

    public static function limits(): array
    {
        return [['max_records', '2'], ['max_bytes', '6K']];
    }

    public function testOldRecordsThatADrainPassesOver(): void
    {
        $record = RecordFile::crash()->stamp('shop');
        $record->timeNs = (time() - 86400) * 1_000_000_000;
        $record->publish($this->spool);
        $this->shell("cp -a $this->spool/0 " . self::BASE);
        $this->cboxDrain(['--service', 'blog'], null)->ok();

        self::assertSays('--service', $this->doctor(['left-behind'], user: null)['left-behind']);
    }

    public function testRecordThatTheReceiverRefused(): void
    {
        $refused = RecordFile::crash()->publish($this->spool);
        RecordFile::crash()->publish($this->spool);
        $this->shell("cp -a $this->spool/0 " . self::BASE);
        $receiver = (new Receiver($this->scratch, $this->start(...)))->refuse($refused->id);
        $this->cboxDrain(['--endpoint', $receiver->url], null);

        self::assertSays('1 record that the receiver refused', $this->doctor([], user: null)['rejected']);
    }

    /** @dataProvider schedules */
    public function testScheduledDrainFromTheExamplesClearsTheProblem(string $example): void
    {
        $this->recordSlowRequests($this->serve(), 1);
        $receiver = new Receiver($this->scratch, $this->start(...));
        $text = file_get_contents(__DIR__ . "/../../../examples/$example");
        self::assertSame(1, preg_match('/^[^#].*cbox-drain (--.*) http:\S+$/m', $text, $match));
        $this->doctor(['not-drained']);

        $this->cboxDrain([...explode(' ', $match[1]), $receiver->url], null)->ok();

        self::assertCount(1, $receiver->events());
        $this->doctor([]);
    }

    public static function schedules(): array
    {
        return [['cron/cbox-drain'], ['systemd/cbox-drain.service']];
    }

    public function testKilledWorkerAndDamagedFileAreNotedAndLeftForTheDrain(): void
    {
        $fpm = $this->serve();
        $this->shell("echo half >$this->own/pending/half; chown nobody $this->own/pending/half");
        $this->cboxDrain();
        $fpm->request($this->script('posix_kill(getmypid(), 9);'));
        $fpm->master->waitUntil(fn () => str_contains($fpm->log(), 'SIGKILL'), 'the death');
        $listing = 'find /var/spool -type f -exec cksum {} + | sort; find /var/spool; ls /tmp';
        $before = $this->shell($listing);

        $found = $this->doctor([]);
        $this->doctor([], user: null);

        self::assertSays('1 crashed or killed process', $found['deaths']);
        self::assertSays('holds 1 file', $found['damaged']);
        self::assertSame($before, $this->shell($listing));
        self::only('process.killed', Event::fromLines($this->cboxDrain()->ok()->stdout));
    }
}
