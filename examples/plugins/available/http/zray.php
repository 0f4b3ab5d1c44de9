<?php

/* Each outgoing HTTP request, through cURL or PHP's http:// streams. */

declare(strict_types=1);

namespace Cbox\Plugins\Http;

use CurlHandle;
use WeakMap;
use ZRayPlugin;

/**
 * @phpstan-type Context array{
 *     functionName: string, functionArgs: list<mixed>, returnValue: mixed, durationInclusive: int,
 *     calledFromFile: string, calledFromLine: int,
 * }
 * @phpstan-type Storage array<string, array<mixed>>
 */
final class Requests
{
    private int $count = 0;

    /** @var WeakMap<CurlHandle, true> Those in a multi handle that have no row yet. */
    private WeakMap $running;

    public static function register(): void
    {
        $requests = new self();
        $requests->running = new WeakMap();

        $plugin = new ZRayPlugin('http', true);
        $plugin->traceFunction('curl_exec', null, $requests->afterExec(...));
        $plugin->traceFunction('curl_multi_add_handle', null, $requests->afterAdd(...));
        $plugin->traceFunction('curl_multi_info_read', null, $afterTransfer = $requests->afterTransfer(...));
        $plugin->traceFunction('curl_multi_remove_handle', null, $afterTransfer);
        $plugin->traceFunction('file_get_contents', null, $afterOpen = $requests->afterOpen(...));
        $plugin->traceFunction('fopen', null, $afterOpen);
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterExec(array $context, array &$storage): void
    {
        if (($handle = $context['functionArgs'][0] ?? null) instanceof CurlHandle) {
            $storage['HTTP'][] = $this->describe($handle);
        }
    }

    /** @param Context $context */
    private function afterAdd(array $context): void
    {
        if (($handle = $context['functionArgs'][1] ?? null) instanceof CurlHandle) {
            $this->running[$handle] = true;
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterTransfer(array $context, array &$storage): void
    {
        $message = $context['returnValue'];
        $handle = is_array($message) ? $message['handle'] : $context['functionArgs'][1] ?? null;
        if ($handle instanceof CurlHandle && isset($this->running[$handle])) {
            unset($this->running[$handle]);
            $storage['HTTP'][] = $this->describe($handle);
        }
    }

    /**
     * @param Context $context
     * @param Storage $storage
     */
    private function afterOpen(array $context, array &$storage): void
    {
        $url = $context['functionArgs'][0] ?? null;
        if (!is_string($url) || !in_array(strtolower((string) strstr($url, '://', true)), ['http', 'https'], true)) {
            return;
        }

        $result = $context['returnValue'];
        $settings = $context['functionArgs'][$context['functionName'] === 'fopen' ? 3 : 2] ?? null;
        $options = is_resource($settings) ? stream_context_get_options($settings)['http'] ?? null : null;
        $headers = is_resource($result) ? stream_get_meta_data($result)['wrapper_data'] ?? null : null;
        $status = null;
        foreach (is_array($headers) ? $headers : [] as $header) {
            $status = is_string($header) && str_starts_with($header, 'HTTP/') ? (int) strstr($header, ' ') : $status;
        }
        $storage['HTTP'][] = [
            '#' => ++$this->count,
            'Method' => is_array($options) ? $options['method'] ?? 'GET' : 'GET',
            'URL' => $url,
            'Status' => $status,
            'Time (ms)' => $context['durationInclusive'] / 1000,
            'Bytes' => is_string($result) ? strlen($result) : null,
        ] + ($result === false ? ['Error' => 'failed'] : []);
    }

    /** @return array<string, mixed> */
    private function describe(CurlHandle $handle): array
    {
        $info = curl_getinfo($handle) ?: [];
        return [
            '#' => ++$this->count,
            'Method' => $info['effective_method'] ?? null,
            'URL' => $info['url'] ?? null,
            'Status' => ($info['http_code'] ?? 0) ?: null,
            'Time (ms)' => round(1000 * ($info['total_time'] ?? 0), 3),
            'Bytes' => (int) ($info['size_download'] ?? 0),
        ] + (curl_errno($handle) === 0 ? [] : ['Error' => curl_error($handle)]);
    }
}

Requests::register();
