<?php

declare(strict_types=1);

namespace Cbox\Tests\Support\Servers;

use Cbox\Tests\Support\Build;

final class Certificate
{
    /** A file with a self-signed certificate for 127.0.0.1 and *.cbox.test, and its key. */
    public static function path(): string
    {
        $path = Build::root() . '/certificate.pem';
        if (!is_file($path)) {
            file_put_contents("$path.cnf", "[req]\ndistinguished_name=names\nx509_extensions=extensions\n[names]\n"
                . "[extensions]\nsubjectAltName=IP:127.0.0.1,DNS:*.cbox.test\n");
            $options = ['config' => "$path.cnf", 'digest_alg' => 'sha256', 'private_key_bits' => 2048];
            $key = openssl_pkey_new($options + ['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
            $request = openssl_csr_new(['commonName' => '127.0.0.1'], $key, $options);
            openssl_x509_export(openssl_csr_sign($request, null, $key, 1, $options), $certificate);
            openssl_pkey_export($key, $secret, null, $options);
            file_put_contents($path, $certificate . $secret);
        }
        return $path;
    }
}
