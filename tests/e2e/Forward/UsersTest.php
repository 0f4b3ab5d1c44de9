<?php

declare(strict_types=1);

namespace Cbox\Tests\Forward;

use Cbox\Tests\Support\Event;

final class UsersTest extends ForwardTestCase
{
    /** Has no passwd entry. */
    private const NAMELESS = 54321;

    protected function setUp(): void
    {
        parent::setUp();
        $this->requireRoot();
    }

    public function testUserTakesANameOrANumberAndLeavesNothingOfRoots(): void
    {
        $this->crashAs(self::uid('nobody'), self::NAMELESS);
        $file = $this->file('out', '');
        chmod($file, 0600);
        foreach (['nobody', (string) self::NAMELESS] as $user) {
            $this->drain(['--user', $user], descriptors: [1 => ['file', $file, 'a']])->ok();
        }
        self::assertSame([self::uid('nobody'), self::NAMELESS], self::uids(file_get_contents($file)));
        self::assertCount(2, file($file));
        self::assertSame('', $this->execute(['find', $this->spool, '-mindepth', '1', '(', '-uid', '0', '-o', '-gid', '0', ')'])->ok()->stdout);
    }

    public function testAllUsersAreListedAndDrainedEvenIfOneFails(): void
    {
        $this->crashAs(0, self::NAMELESS, self::NAMELESS + 1);
        mkdir("$this->spool/777");
        self::assertSame([0, self::NAMELESS, self::NAMELESS + 1], array_column($this->drain(['list', '--all-users', '--json'])->json(), 'uid'));
        self::assertHasAll($this->drain(['list', '--all-users'])->ok()->stdout, 'uid 0 (root):', 'uid 54321 (no name):');

        chmod("$this->spool/" . self::NAMELESS, 0755);
        $result = $this->drain(['--all-users']);
        self::assertEnded(1, $result, 'open to other users');
        self::assertSame([0, self::NAMELESS + 1], self::uids($result->stdout));
    }

    public function testAUserWhoseOwnDrainIsStuckDoesNotStopTheOthers(): void
    {
        $this->crashAs(0, self::NAMELESS);
        ($stuck = $this->startDrain(['--ack']))->waitForOutput("\n");

        $result = $this->drain(['--all-users']);
        self::assertEnded(1, $result, 'locked', 'uid 0');
        self::assertSame([self::NAMELESS], self::uids($result->stdout));
        $stuck->wait();
        self::assertSame([0], self::uids($this->drain(['--all-users'])->ok()->stdout));
    }

    public function testFollowingFindsAUserWhoComesLater(): void
    {
        $receiver = $this->receiver();
        $this->crashAs(0);
        $drain = $this->startDrain(['--all-users', '--follow', '--endpoint', $receiver->url]);
        $drain->waitUntil(static fn () => count($receiver->events()) === 1, 'the first crash');
        $this->crashAs(self::NAMELESS);
        $drain->waitUntil(static fn () => count($receiver->events()) === 2, 'the second crash');
        $this->crashAs(self::NAMELESS + 1);
        $drain->signal(SIGTERM);

        $drain->wait()->ok();
        self::assertSame([0, self::NAMELESS, self::NAMELESS + 1], self::uids($receiver->lines()));
    }

    public function testOthersThanRootAreToldSo(): void
    {
        self::assertEnded(1, $this->drain(['--all-users'], user: 'nobody'), 'only root can use --all-users');
        self::assertEnded(1, $this->drain(['list', '--user', 'root'], user: 'nobody'), 'only root can use --user');
        $this->drain(['--user', 'nobody'], user: 'nobody')->ok();
    }

    private function crashAs(int ...$uids): void
    {
        foreach ($uids as $uid) {
            $as = ['setpriv', "--reuid=$uid", "--regid=$uid", '--clear-groups'];
            self::assertSame(SIGSEGV, $this->php('posix_kill(getmypid(), 11);', wrapper: $as)->signal);
        }
    }

    /** @return list<int> */
    private static function uids(string $lines): array
    {
        return array_map(static fn ($event) => (int) basename($event->resource['service.instance.id']), Event::fromLines($lines));
    }
}
