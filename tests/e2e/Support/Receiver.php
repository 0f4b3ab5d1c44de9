<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

/**
 * An OTLP/HTTP receiver on loopback, in a process of its own. It answers 200 unless told otherwise.
 *
 *     $receiver = new Receiver($this->scratch, $this->start(...));
 *     $receiver->next(['status' => 503, 'headers' => ['Retry-After' => '1']], ['drop' => true]);
 *     $receiver->refuse($id);
 *
 * A reply may have `status`, `headers`, `body`, `delay` (seconds), `hold` (answer only after release()) and `drop`
 * (read the request, then close the connection).
 */
final class Receiver
{
    /** Without a path, such as http://127.0.0.1:4711 */
    public readonly string $url;

    private readonly string $dir;

    /** @var array{next: array<int, array<string, mixed>>, always: array<string, mixed>, refuse: list<string>} */
    private array $rules = ['next' => [], 'always' => [], 'refuse' => []];

    /**
     * @param callable(list<string>): Process $start
     * @param array<string, mixed> $tls Options of an SSL stream context, for https
     */
    public function __construct(string $scratch, callable $start, array $tls = [])
    {
        $this->dir = "$scratch/receiver-" . bin2hex(random_bytes(4));
        mkdir($this->dir);
        $this->always([]);
        $serve = 'require $argv[1]; ' . self::class . '::serve($argv[2], json_decode($argv[3], true));';
        $process = $start([PHP_BINARY, '-n', '-r', $serve, '--', __FILE__, $this->dir, json_encode($tls)]);
        $this->url = ($tls === [] ? 'http://' : 'https://') . trim($process->waitForOutput("\n"));
    }

    /**
     * The reply from now on. An empty one is a 200.
     *
     * @param array<string, mixed> $reply
     */
    public function always(array $reply): self
    {
        return $this->set('always', $reply);
    }

    /**
     * Replies for the next requests, one each.
     *
     * @param array<string, mixed> ...$replies
     */
    public function next(array ...$replies): self
    {
        $first = count($this->requests());
        return $this->set('next', array_combine(range($first, $first + count($replies) - 1), $replies));
    }

    /** From now on, a request that holds one of these texts gets a 400. */
    public function refuse(string ...$texts): self
    {
        return $this->set('refuse', $texts);
    }

    public function release(): void
    {
        touch("$this->dir/released");
    }

    /**
     * Every request so far, with its body unpacked, and the status that it gets (0 for a dropped connection).
     *
     * @return list<array{path: string, headers: array<string, string>, body: string, status: int, time: float}>
     */
    public function requests(): array
    {
        return array_map(static fn ($path) => unserialize(file_get_contents($path)), glob("$this->dir/*.request"));
    }

    /** The bodies that were answered with a 2xx, a line each. */
    public function lines(): string
    {
        $taken = array_filter($this->requests(), static fn ($request) => intdiv($request['status'], 100) === 2);
        return implode('', array_map(static fn ($request) => rtrim($request['body'], "\n") . "\n", $taken));
    }

    /** @return list<Event> */
    public function events(): array
    {
        return Event::fromLines($this->lines());
    }

    /**
     * The receiver's own process.
     *
     * @param array<string, mixed> $tls
     */
    public static function serve(string $dir, array $tls): never
    {
        $address = ($tls === [] ? 'tcp' : 'tls') . '://127.0.0.1:0';
        $server = stream_socket_server($address, context: stream_context_create(['ssl' => $tls]));
        echo stream_socket_get_name($server, false), "\n";
        for ($number = 0;;) {
            $client = @stream_socket_accept($server, 3600);
            if ($client !== false && ($request = self::read($client)) !== null) {
                $reply = self::choose(unserialize(file_get_contents("$dir/rules")), $number, $request['body']);
                self::store(sprintf('%s/%06d.request', $dir, $number++), $request + ['status' => $reply['status']]);
                self::answer($client, $reply, $dir);
            }
            unset($client);
        }
    }

    private function set(string $rule, array $value): self
    {
        $this->rules[$rule] = $value;
        self::store("$this->dir/rules", $this->rules);
        return $this;
    }

    private static function store(string $path, array $value): void
    {
        file_put_contents("$path.new", serialize($value));
        rename("$path.new", $path);
    }

    /** @param resource $client */
    private static function read($client): ?array
    {
        $path = explode(' ', (string) @fgets($client))[1] ?? null;
        $headers = [];
        while ($path !== null && ($line = trim((string) fgets($client))) !== '') {
            [$name, $value] = explode(':', $line, 2);
            $headers[strtolower($name)] = trim($value);
        }
        if (isset($headers['expect'])) {
            fwrite($client, "HTTP/1.1 100 Continue\r\n\r\n");
        }
        $size = (int) ($headers['content-length'] ?? 0);
        $body = $size > 0 ? (string) stream_get_contents($client, $size) : '';
        if ($path === null || strlen($body) < $size) {
            return null;
        }
        $body = ($headers['content-encoding'] ?? '') === 'gzip' ? gzdecode($body) : $body;
        return ['path' => $path, 'headers' => $headers, 'body' => $body, 'time' => microtime(true)];
    }

    private static function choose(array $rules, int $number, string $body): array
    {
        $refused = array_filter($rules['refuse'], static fn ($text) => str_contains($body, $text)) !== [];
        $reply = $rules['next'][$number] ?? ($refused ? ['status' => 400, 'body' => 'bad record'] : $rules['always']);
        return $reply + ['status' => isset($reply['drop']) ? 0 : 200, 'headers' => [], 'body' => '{}', 'delay' => 0];
    }

    /** @param resource $client */
    private static function answer($client, array $reply, string $dir): void
    {
        usleep((int) ($reply['delay'] * 1e6));
        while (isset($reply['hold']) && !file_exists("$dir/released")) {
            usleep(2000);
        }
        if ($reply['status'] === 0) {
            return;
        }
        $body = $reply['status'] === 204 ? '' : $reply['body'];
        $head = "HTTP/1.1 {$reply['status']} Test\r\nConnection: close\r\nContent-Length: " . strlen($body) . "\r\n";
        foreach ($reply['headers'] + ['Content-Type' => 'application/json'] as $name => $value) {
            $head .= "$name: $value\r\n";
        }
        @fwrite($client, "$head\r\n$body");
    }
}
