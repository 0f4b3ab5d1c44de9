<?php

declare(strict_types=1);

namespace Cbox\Tests\Install;

use Cbox\Tests\Support\Build;
use Cbox\Tests\Support\TestCase;

final class CompletionTest extends TestCase
{
    /** @dataProvider completions */
    public function testBashCompletes(string $line, array $expected): void
    {
        $script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
            . ' _cbox_drain "$1"; echo "${COMPREPLY[@]}"';
        $completion = __DIR__ . '/../../../packaging/completion/cbox-drain';

        $result = $this->execute(['bash', '-c', $script, 'bash', $completion, Build::drain(), ...explode(' ', $line)]);

        self::assertSame(implode(' ', $expected) . "\n", $result->ok()->stdout);
    }

    public static function completions(): array
    {
        return [
            ['do', ['doctor']],
            ['--dir /tmp ex', ['export']],
            ['di', ['diff']],
            ['show --kind t', ['trace']],
            ['list do', []],
            ['track st', ['start', 'stop']],
            ['list --kind ca', ['capture']],
            ['--hist', ['--history-days', '--history-records']],
            ['list --kind k', ['killed']],
            ['export --format = p', ['pprof']],
            ['metrics --format p', ['prometheus']],
            ['--service ', []],
        ];
    }
}
