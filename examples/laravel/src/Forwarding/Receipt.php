<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

/** What a receiver made of a batch. */
final class Receipt
{
    /**
     * @param bool $isTaken False if the batch's content or size was refused, so that a part of it may still pass.
     * @param int $discarded How many records of a batch that was taken the receiver threw away.
     */
    public function __construct(
        public readonly bool $isTaken,
        public readonly string $remark = '',
        public readonly int $discarded = 0,
    ) {
    }
}
