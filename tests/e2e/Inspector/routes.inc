<?php

use Illuminate\Http\Request;
use Illuminate\Support\Facades\{Cache, DB, Log, Route};

// One query for each order, as an application should not make them.
Route::get('/orders', function (Request $request) {
    $orders = DB::select('select * from orders limit ?', [$request->integer('limit', 2)]);
    foreach ($orders as $order) {
        $order->customer = DB::scalar('select name from customers where id = ?', [$order->customer_id]);
    }
    Cache::remember('shipping-rates', 60, fn () => ['flat' => 490]);
    Log::info('Listed orders', ['count' => count($orders)]);
    return view('orders', ['orders' => $orders]);
})->name('orders.index');

Route::post('/checkout', function (Request $request) {
    $note = $request->input('note');
    DB::select("select '$note' as note");
    trigger_error("The coupon $note is deprecated", E_USER_DEPRECATED);
    return response()->json(['order' => 4711, 'note' => $note], 201, ['X-Note' => $note]);
});

Route::get('/customers/{id}', fn (int $id) => DB::selectOne('select * from customers where id = ?', [$id]) ?? abort(404));
