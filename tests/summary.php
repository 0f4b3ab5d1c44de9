<?php

// Adds up the reports that `make check` left in the given folders. Exits with 1 if a test failed or none passed.

declare(strict_types=1);

$reports = static fn (string $pattern): array => array_merge(
    ...array_map(static fn (string $folder): array => glob("$folder/$pattern"), array_slice($argv, 1)),
);
$outcomes = [];

foreach ($reports('unit-*.tap') as $report) {
    foreach (preg_grep('/^(not )?ok /', file($report)) as $line) {
        $outcomes[] = str_starts_with($line, 'ok') ? 'passed' : 'failed';
    }
}

foreach ($reports('phpt.txt') as $report) {
    foreach (file($report) as $line) {
        $outcomes[] = ['PASSED' => 'passed', 'SKIPPED' => 'skipped'][strtok($line, "\t")] ?? 'failed';
    }
}

foreach ($reports('e2e-*.xml') as $report) {
    // PHPUnit died before it could write it.
    if (filesize($report) === 0) {
        $outcomes[] = 'failed';
        continue;
    }
    foreach (simplexml_load_file($report)->xpath('//testcase') as $test) {
        $failed = $test->xpath('failure|error|warning') !== [];
        $outcomes[] = $failed ? 'failed' : (isset($test->skipped) ? 'skipped' : 'passed');
    }
}

$count = array_count_values($outcomes) + ['passed' => 0, 'failed' => 0, 'skipped' => 0];
echo "{$count['passed']} passed, {$count['failed']} failed, {$count['skipped']} skipped\n";
exit($count['failed'] === 0 && $count['passed'] > 0 ? 0 : 1);
