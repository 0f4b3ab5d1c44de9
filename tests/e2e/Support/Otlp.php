<?php

declare(strict_types=1);

namespace Cbox\Tests\Support;

use PHPUnit\Framework\Assert;

/** Checks a drain's output with the official opentelemetry-proto parser. */
final class Otlp
{
    /** The round trip also refuses what a lenient receiver would drop. The parser reads ids as base64. */
    private const CHECK = <<<'PYTHON'
        import json, re, sys
        from google.protobuf import json_format
        from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

        def entries(owner):
            keys = [each["key"] for each in owner["attributes"]]
            assert len(keys) == len(set(keys)), "repeated keys"
            return owner["attributes"]

        def size(attribute):
            return sum(len(str(part).encode()) for part in [attribute["key"], *attribute["value"].values()])

        count = 0
        for line in open(sys.argv[1], "rb"):
            assert line.endswith(b"\n") and len(line) <= 1 << 20, "a line is open or too long"
            data = json.loads(line.decode("utf-8"))
            parsed = json_format.ParseDict(data, LogsData())
            assert data == json_format.MessageToDict(parsed, use_integers_for_enums=True), "not canonical"
            for logs in data["resourceLogs"]:
                for record in (each for scope in logs["scopeLogs"] for each in scope["logRecords"]):
                    assert re.fullmatch("[0-9a-f]{32}", record.get("traceId", "1" * 32))
                    assert re.fullmatch("[0-9a-f]{16}", record.get("spanId", "1" * 16))
                    metadata = entries(logs["resource"]) + entries(record)
                    assert len(metadata) <= 120 and sum(map(size, metadata)) < 63000, "too much for Loki"
                    count += 1
        print(count)
        PYTHON;

    private const CHECK_METRICS = <<<'PYTHON'
        import json, sys
        from google.protobuf import json_format
        from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

        data = json.load(open(sys.argv[1], encoding="utf-8"))
        parsed = json_format.ParseDict(data, MetricsData())
        assert data == json_format.MessageToDict(parsed, use_integers_for_enums=True), "not canonical"
        print(len(parsed.resource_metrics))
        PYTHON;

    /**
     * Asserts that $lines hold at least one record and that the parser and Loki's limits accept them all.
     * Skips the test if CBOX_OTLP_PYTHON is unset, so call it last.
     */
    public static function assertAccepted(string $lines): void
    {
        self::check(self::CHECK, $lines);
    }

    /** The same for one metrics request. */
    public static function assertMetricsAccepted(string $request): void
    {
        self::check(self::CHECK_METRICS, $request);
    }

    private static function check(string $program, string $lines): void
    {
        $python = getenv('CBOX_OTLP_PYTHON')
            ?: Assert::markTestSkipped('Set CBOX_OTLP_PYTHON to a Python that has opentelemetry-proto');
        $file = tempnam(Build::root(), 'otlp');
        file_put_contents($file, $lines);
        exec(implode(' ', array_map('escapeshellarg', [$python, '-c', $program, $file])) . ' 2>&1', $said, $status);
        unlink($file);

        Assert::assertSame(0, $status, implode("\n", $said));
        Assert::assertGreaterThan(0, (int) end($said));
    }
}
