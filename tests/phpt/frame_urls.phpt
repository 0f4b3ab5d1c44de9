--TEST--
Code included from a URL is named by its scheme alone
--INI--
allow_url_include=1
cbox_telemetry.tracer.enabled=1
error_reporting=E_ALL & ~E_DEPRECATED
--FILE--
<?php
require __DIR__ . '/helpers.inc';

const CODE = '<?php /* hunter2 */ (function () { get_sampled(); })(); (new class { function run() { get_sampled(); } })->run();'
    . 'eval("get_sampled();");';

class Wrapper
{
    public $context;
    private $left = CODE;

    function stream_open() { return true; }
    function stream_read() { return [$this->left, $this->left = ''][0]; }
    function stream_eof() { return $this->left === ''; }
    function stream_stat() { return []; }
    function stream_set_option() { return false; }
}
stream_wrapper_register('queued-closure', Wrapper::class);
in_array('phar', stream_get_wrappers()) && stream_wrapper_unregister('phar');
stream_wrapper_register('phar', Wrapper::class);

$urls = ['data://text/plain,' . CODE, 'data:text/plain,' . CODE, 'queued-closure://me:hunter2@host/a.php', 'phar:///app.phar/a.php'];
web3tracer_enable();
foreach ($urls as $url) {
    $frames = run_unit(function () use ($url) { include $url; })['profile']['frames'];
    $files = preg_grep('~^(/|$)|eval~', array_map('strval', array_column($frames, 'file')), PREG_GREP_INVERT);
    show(implode(' ', array_unique($files)), str_contains(serialize($frames), 'hunter2'), count(preg_grep('/::run$/', array_column($frames, 'function'))));
}
show('traced', str_contains($names = implode(array_keys(web3tracer_disable())), '(compile)(data://)'), str_contains($names, 'hunter2'));
?>
--EXPECTF--
%Adata://: false 1
data:: false 1
queued-closure://: false 1
phar:///app.phar/a.php: false 1
traced: true false
