<?php

declare(strict_types=1);

namespace Cbox\Tests\Operations;

use Cbox\Tests\Support\Build;

final class MultiTest extends OperationsCase
{
    public function testEachRequestOfAGuzzlePoolIsCountedOnce(): void
    {
        $operations = $this->unchangedOperations(self::guzzle() . '
            $urls = ["http://127.0.0.1:{http}/", "https://127.0.0.1:{https}/", "http://127.0.0.1:{closed}/"];
            $requests = array_map(fn ($i) => new GuzzleHttp\Psr7\Request("GET", $urls[$i % 3]), range(1, 30));
            $client = new GuzzleHttp\Client(["verify" => CERTIFICATE]);
            foreach (GuzzleHttp\Pool::batch($client, $requests, ["concurrency" => 4]) as $outcome) {
                echo $outcome instanceof Throwable ? $outcome::class : $outcome->getBody(), "\n";
            }
        ', ['curl']);

        self::assertCounts(['curl.multi' => 30], $operations);
        self::assertSame('dns tcp tls', self::phases($operations['curl.multi']));
    }

    public static function uses(): iterable
    {
        yield 'messages read, then removed and closed' => [2, '
            complete($multi = multi($a, $b));
            while ($message = curl_multi_info_read($multi, $queued)) {
                echo $message["result"], $queued, curl_multi_remove_handle($multi, $message["handle"]);
            }
            curl_multi_close($multi);'];
        yield 'messages never read' => [2, 'complete($multi = multi($a, $b)); complete($multi);'];
        yield 'a handle used again' => [2, '
            curl_multi_remove_handle($multi = complete(multi($a)), $a);
            curl_multi_add_handle($multi, $a);
            complete($multi);'];
        yield 'a handle added twice' => [1, 'complete(multi($a, $a));'];
        yield 'cancelled under way' => [2, '
            curl_multi_info_read($multi = complete(multi($a, $hanging), 1));
            echo curl_multi_remove_handle($multi, $hanging);'];
        yield 'closed under way' => [2, 'curl_multi_close(complete(multi($a, $hanging), 1));'];
        yield 'removed before it ran' => [0, 'echo curl_multi_remove_handle(multi($a), $a);'];
        yield 'removed while only another multi ran' => [1, '
            $idle = multi($a);
            complete(multi($b));
            curl_multi_remove_handle($idle, $a);'];
        yield 'abandoned, and its ids given to other objects' => [1, '
            multi(handle("http://127.0.0.1:{http}/"), handle("http://127.0.0.1:{http}/"));
            $others = [curl_multi_init(), curl_init(), curl_init()];
            complete($others[0]);
            complete(multi($a));'];
    }

    /** @dataProvider uses */
    public function testATransferIsCountedOnceHoweverItEnds(int $count, string $code): void
    {
        $operations = $this->unchangedOperations('
            [$a, $b, $hanging] = array_map(fn ($query) => handle("http://127.0.0.1:{http}/?$query"), ["a", "b", "hang"]);
            ' . $code . '
            var_dump(curl_multi_getcontent($a), curl_errno($a));
        ', ['curl']);

        self::assertCounts(array_filter(['curl.multi' => $count]), $operations);
    }

    public function testHandlesAreFreedWhenTheProgramDropsThem(): void
    {
        $this->unchangedOperations('
            $watch = WeakReference::create($handle = handle("http://127.0.0.1:{http}/"));
            multi($handle);
            unset($handle);
            var_dump($watch->get());
        ', ['curl']);
    }

    public function testAnotherExtensionsHandlesPassThroughUnread(): void
    {
        $operations = $this->unchangedOperations('
            $foreign = new stdClass();
            var_dump(curl_exec($foreign), curl_multi_add_handle($foreign, $foreign), curl_multi_remove_handle($foreign, $foreign));
        ', ['curl', Build::fixture('curl_swap')]);

        self::assertCounts(['curl.exec' => 1], $operations);
        self::assertSame('', self::phases($operations['curl.exec']));
    }

    public function testItWorksWithCurlGetinfoDisabled(): void
    {
        $ini = ['disable_functions' => 'curl_getinfo,curl_errno'];
        $operations = $this->operations('complete(multi(handle("http://127.0.0.1:{http}/"))); curl_exec(handle("http://127.0.0.1:{http}/"));', ['curl'], $ini);

        self::assertCounts(['curl.multi' => 1, 'curl.exec' => 1], $operations);
    }
}
