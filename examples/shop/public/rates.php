<?php

// Another team's exchange rate service, on a bad day.

declare(strict_types=1);

usleep(500_000);
echo 1.08;
