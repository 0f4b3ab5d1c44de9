<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

interface Receiver
{
    /** Throws if the records are not known to have arrived, and sending them later may help. */
    public function send(Batch $batch): Receipt;
}
