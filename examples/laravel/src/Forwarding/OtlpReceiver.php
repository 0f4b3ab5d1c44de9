<?php

declare(strict_types=1);

namespace Cbox\Laravel\Forwarding;

use Illuminate\Http\Client\ConnectionException;
use Illuminate\Http\Client\Factory as Http;
use Illuminate\Http\Client\Response;
use Illuminate\Support\Sleep;
use Illuminate\Support\Str;
use RuntimeException;

/** POSTs each batch to an OTLP/HTTP endpoint. */
final class OtlpReceiver implements Receiver
{
    private const ATTEMPTS = 3;
    private const RETRYABLE = [429, 502, 503, 504];
    private const BAD_CONTENT = [400, 413];
    private const COMPRESS_ABOVE = 1024;

    /** The drain holds the spool's lock meanwhile, so a longer wait is left to the next run. */
    private const LONGEST_WAIT_SECONDS = 10;

    public function __construct(private readonly Http $http, private readonly OtlpOptions $options)
    {
    }

    public function send(Batch $batch): Receipt
    {
        $response = $this->postWithRetries($batch->json);

        if ($response->successful()) {
            $discarded = $response->json('partialSuccess.rejectedLogRecords');
            $remark = $response->json('partialSuccess.errorMessage');
            $remark = is_string($remark) ? $this->quote($remark) : '';

            return new Receipt(true, $remark, is_numeric($discarded) ? (int) $discarded : 0);
        }

        $answer = rtrim("HTTP {$response->status()} {$this->quote($response->body())}");

        return in_array($response->status(), self::BAD_CONTENT, true)
            ? new Receipt(false, $answer)
            : throw new RuntimeException("The receiver answered $answer");
    }

    /** A receiver may repeat the credential that it refuses. */
    private function quote(string $words): string
    {
        return Str::limit($this->options->withoutSecrets($words), 300);
    }

    private function postWithRetries(string $json): Response
    {
        for ($attempt = 1;; $attempt++) {
            $wait = 2 ** $attempt * random_int(100, 200) / 1000;
            $deadline = microtime(true) + $this->options->timeoutSeconds;
            try {
                $response = $this->post($json);
                $wait = self::retryAfter($response) ?? $wait;
                $mayRetry = in_array($response->status(), self::RETRYABLE, true) && $attempt < self::ATTEMPTS;
                if (!$mayRetry || $wait > self::LONGEST_WAIT_SECONDS) {
                    return $response;
                }
            } catch (ConnectionException $error) {
                // A receiver that used up the time-out may have the batch, and needs no more load.
                if ($attempt === self::ATTEMPTS || microtime(true) + $wait >= $deadline) {
                    // The client's message ends with the URL, which can hold a credential.
                    $cause = preg_replace('/ (\(see |for )https?:.*/is', '', $error->getMessage());
                    throw new RuntimeException("The receiver did not answer: $cause", previous: $error);
                }
            }
            Sleep::usleep((int) ($wait * 1e6));
        }
    }

    private function post(string $json): Response
    {
        $compresses = $this->options->compresses && strlen($json) > self::COMPRESS_ABOVE;

        return $this->http
            ->withOptions(['timeout' => $this->options->timeoutSeconds] + $this->options->tls)
            // A redirect would turn into a GET, and its 200 would pass for a delivery.
            ->withoutRedirecting()
            ->withHeaders(($compresses ? ['content-encoding' => 'gzip'] : []) + $this->options->headers)
            ->withBody($compresses ? (string) gzencode($json) : $json, 'application/json')
            ->post($this->options->url);
    }

    /** In seconds. The header holds those or a date. */
    private static function retryAfter(Response $response): ?int
    {
        $value = trim($response->header('Retry-After'));
        if (ctype_digit($value)) {
            return (int) $value;
        }
        $date = strtotime($value);

        return $date === false ? null : max(0, $date - time());
    }
}
