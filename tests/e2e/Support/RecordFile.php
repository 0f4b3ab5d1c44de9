<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

/**
 * Writes format-1 records without the project's C code, so that tests and benchmarks can make any record.
 *
 *     RecordFile::crash()->stamp(service: 'shop')->frames([['md5'], ['{main}', '/srv/a.php', 3]])->publish($base);
 *
 * Each method replaces one section, and what it is not given takes its default.
 */
final class RecordFile
{
    public const KINDS = ['crash' => 1, 'killed' => 2, 'profile' => 3, 'dropped' => 4, 'trace' => 5, 'capture' => 6];
    public const UNITS = ['none' => 0, 'other' => 1, 'http' => 2, 'queue' => 3, 'command' => 4, 'schedule' => 5];
    public const CRUMBS = ['unit.begin' => 1, 'unit.end' => 2, 'op.begin' => 3, 'op.end' => 4, 'user' => 5];

    public const STACK_TRUNCATED = 1;
    public const STACK_PARTIAL = 2;
    public const STACK_OVERFLOW = 1;
    public const OTHER_THREAD = 2;
    public const SAMPLED = 1;
    public const CAPPED = 2;
    public const HANDED = 4;
    public const TSC = 1;

    /** 32 hex digits. */
    public string $id;

    /** Each new record is later than the one before. */
    public int $timeNs;

    public int $version = 1;

    /** @var array<int, string> By type */
    private array $sections = [];

    private static int $clock = 1_790_000_000_000_000_000;

    private function __construct(public readonly string $kind)
    {
        $this->renew()->stamp();
    }

    public static function crash(): self
    {
        return (new self('crash'))->unit()->death()->fault();
    }

    public static function killed(): self
    {
        return (new self('killed'))->unit()->death();
    }

    public static function profile(): self
    {
        return (new self('profile'))->unit()->totals();
    }

    /** Its nodes() have five costs: ns, calls, and peak, allocated and freed bytes. */
    public static function trace(int $flags = self::TSC, int $overheadPs = 9500): self
    {
        return (new self('trace'))->unit('command')->section(15, pack('Vx4P', $flags, $overheadPs));
    }

    /** Its nodes() are as a trace's. A string stands for the details' bytes. */
    public static function capture(
        string $url = 'https://shop.test/cart',
        array|string $details = '{}',
        string $method = 'GET',
        int $status = 200,
        int $errors = 0,
    ): self {
        $head = pack('VVP3Vx4', 1, $status, 7_000_000, 2_000_000, 4 << 20, $errors);
        return (new self('capture'))->unit()->section(15, pack('Vx4P', self::TSC, 9500))
            ->frames([['{main}', '/srv/shop/public/index.php', 1]])->nodes([[0, 0, 1_000_000, 1]])
            ->section(16, $head . self::text($method, 24) . self::text($url, 1024))
            ->section(17, is_string($details) ? $details : json_encode($details, JSON_THROW_ON_ERROR));
    }

    public static function dropped(string $kind, int $count): self
    {
        return (new self('dropped'))->stamp(service: '', script: '')
            ->section(14, pack('PVx4', $count, self::KINDS[$kind]));
    }

    /** Gives it a new id and time, so that it can be published again. */
    public function renew(?string $id = null): self
    {
        $this->id = $id ?? bin2hex(random_bytes(16));
        $this->timeNs = self::$clock += 1_000_000;
        return $this;
    }

    public function stamp(
        string $service = 'shop',
        string $script = '/srv/shop/public/index.php',
        string $version = '',
        string $environment = '',
        string $host = 'web-1',
        string $sapi = 'fpm-fcgi',
        string $php = '8.2.0',
        int $pid = 4711,
        int $uid = 33,
    ): self {
        return $this->section(1, pack('VV', $pid, $uid) . self::text($service, 256) . self::text($version, 128)
            . self::text($environment, 128) . self::text($host, 128) . self::text($sapi, 32) . self::text($php, 32)
            . self::text($script, 1024));
    }

    public function unit(
        string $type = 'http',
        string $name = '',
        int $durationNs = 1_000_000_000,
        string $traceId = '',
        string $spanId = '',
        int $traceFlags = 0,
    ): self {
        $head = pack('CxCx5Pa16a8', self::UNITS[$type], $traceFlags, $durationNs, hex2bin($traceId), hex2bin($spanId));
        return $this->section(2, $head . self::text($name, 512));
    }

    public function death(
        int $monotonicNs = 10_000_000_000,
        int $peakRss = 0,
        int $stackAgeNs = 0,
        int $stackFlags = 0,
        string $operation = '',
        int $operationNs = 0,
    ): self {
        $head = pack('PPPVx4x16P', $monotonicNs, $peakRss, $stackAgeNs, $stackFlags, $operationNs);
        return $this->section(3, $head . self::text($operation, 40));
    }

    public function fault(
        int $signal = 11,
        int $code = 1,
        int $stage = 3,
        int $flags = 0,
        int $address = 0,
        int $counter = 0x1000,
        int $extensionBase = 0,
        int $extensionSize = 0,
    ): self {
        $head = pack('VVVV', $signal, $code, $stage, $flags);
        return $this->section(4, $head . pack('P4', $address, $counter, $extensionBase, $extensionSize));
    }

    /** @param list<array{0: string, 1?: string, 2?: int}> $frames Name, file and line. A stack is innermost first */
    public function frames(array $frames): self
    {
        $text = $table = '';
        foreach ($frames as $frame) {
            [$name, $file, $line] = $frame + [1 => '', 2 => 0];
            $table .= pack('VVvvV', strlen($text), strlen($text) + strlen($name), strlen($name), strlen($file), $line);
            $text .= $name . $file;
        }
        return $this->section(5, $text)->section(6, $table);
    }

    /**
     * @param list<array{?int, int}> $frames A module's index and an offset in it, or null and an address
     * @param list<array{string, string, int}> $modules Path, build id in hex, and bias
     */
    public function native(array $frames, array $modules): self
    {
        $addresses = $table = '';
        foreach ($frames as [$module, $offset]) {
            $addresses .= pack('PVx4', $offset + ($module === null ? 0 : $modules[$module][2]), $module ?? 0xffffffff);
        }
        foreach ($modules as [$path, $buildId, $bias]) {
            $table .= pack('P', $bias) . self::text(hex2bin($buildId), 40) . self::text($path, 464);
        }
        return $this->section(7, $addresses)->section(8, $table);
    }

    /** @param list<array{string, string, int}> $crumbs Type, label and monotonic time, oldest first */
    public function crumbs(array $crumbs): self
    {
        $table = '';
        foreach ($crumbs as $index => [$type, $label, $ns]) {
            $table .= pack('PPv', $index + 1, $ns, self::CRUMBS[$type]) . self::text($label, 110);
        }
        return $this->section(9, $table);
    }

    public function totals(
        int $flags = self::SAMPLED,
        int $samples = 0,
        int $waitNs = 0,
        int $dropped = 0,
        int $overruns = 0,
        int $deferred = 0,
        int $gcRuns = 0,
        int $gcCollected = 0,
        int $overflow = 0,
        int $periodNs = 1_000_000,
    ): self {
        $ticks = pack('P4x16', $samples, $dropped, $overruns, $deferred);
        return $this->section(10, pack('Vx4P3', $flags, $periodNs, $samples * $periodNs, $waitNs) . $ticks
            . pack('P3', $gcRuns, $gcCollected, $overflow));
    }

    /** @param list<list<int>> $nodes From node 1: parent, frame and costs, in a profile ticks and waiting ns */
    public function nodes(array $nodes): self
    {
        $links = $costs = '';
        foreach ([[0, 0], ...$nodes] as $node) {
            $links .= pack('VV', $node[0], $node[1]);
            $costs .= pack('P*', ...array_pad(array_slice($node, 2), isset($this->sections[15]) ? 5 : 2, 0));
        }
        return $this->section(11, $links)->section(12, $costs);
    }

    /** @param list<array{0: string, 1: int, 2: int, 3: int, dns?: int, tcp?: int, tls?: int}> $operations Name, count, total and longest ns */
    public function operations(array $operations): self
    {
        $table = '';
        foreach ($operations as $operation) {
            $table .= self::text($operation[0], 40) . pack('P3', $operation[1], $operation[2], $operation[3]);
            $known = 0;
            foreach (['dns', 'tcp', 'tls'] as $bit => $phase) {
                $table .= pack('P', $operation[$phase] ?? 0);
                $known |= (int) isset($operation[$phase]) << $bit;
            }
            $table .= pack('Vx4', $known);
        }
        return $this->section(13, $table);
    }

    /** An empty payload removes the section. */
    public function section(int $type, string $payload): self
    {
        $this->sections[$type] = $payload;
        return $this;
    }

    public function bytes(): string
    {
        $body = '';
        foreach ($this->sections as $type => $payload) {
            if ($payload !== '') {
                $body .= pack('VV', $type, strlen($payload)) . $payload . str_repeat("\0", -strlen($payload) & 7);
            }
        }
        $start = "CBOXREC\n" . pack('vvV', $this->version, self::KINDS[$this->kind], 48 + strlen($body));
        $rest = pack('x4a16P', hex2bin($this->id), $this->timeNs) . $body;
        return $start . pack('V', crc32("$start\0\0\0\0$rest")) . $rest;
    }

    public function name(): string
    {
        return sprintf('%020d-%s.%s', $this->timeNs, $this->id, $this->kind);
    }

    /** Puts it in the calling user's directory under $base, which is made if need be. */
    public function publish(string $base, string $area = 'pending'): self
    {
        $draft = self::area($base, 'tmp') . '/' . $this->name();
        file_put_contents($draft, $this->bytes());
        rename($draft, self::area($base, $area) . '/' . $this->name());
        return $this;
    }

    /** The path of one of the calling user's subdirectories, which is made if need be. */
    public static function area(string $base, string $area): string
    {
        $path = "$base/" . posix_geteuid() . "/$area";
        if (!is_dir($path)) {
            mkdir($path, 0700, true);
        }
        return $path;
    }

    private static function text(string $bytes, int $total): string
    {
        return pack('va' . ($total - 2), min(strlen($bytes), $total - 2), $bytes);
    }
}
