<?php

/* Turns callcost's request into a script for each call, or into the first syntax error.
 * A text's opening tag and last semicolon are optional. A call's `use`, functions and classes are
 * declared once, ahead of its loop. */

declare(strict_types=1);

namespace Callcost;

require __DIR__ . '/compile/Refusal.php';
require __DIR__ . '/compile/Statement.php';
require __DIR__ . '/compile/Text.php';
require __DIR__ . '/compile/Script.php';
require __DIR__ . '/compile/Compiler.php';

$request = json_decode(file_get_contents($argv[1]), flags: JSON_THROW_ON_ERROR);
$reply = (new Compiler($request))->reply();
file_put_contents("$request->build/reply.json", json_encode($reply, JSON_INVALID_UTF8_SUBSTITUTE));
