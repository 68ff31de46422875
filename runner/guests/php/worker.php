<?php

/*
 * Runs generated scripts by the worker protocol. A user's script has a worker to itself and runs
 * here, at the top level, where it asks the worker for one batch of calls after the other.
 */

declare(strict_types=1);

namespace Callcost;

require __DIR__ . '/worker/Channel.php';
require __DIR__ . '/worker/Batch.php';
require __DIR__ . '/worker/Timing.php';
require __DIR__ . '/worker/Counting.php';
require __DIR__ . '/worker/Answer.php';
require __DIR__ . '/worker/Skip.php';
require __DIR__ . '/worker/Failure.php';
require __DIR__ . '/worker/UsersScript.php';
require __DIR__ . '/worker/Worker.php';

Worker::start();
try {
    require Worker::awaitScript();
    Failure::report('a `return` ended the script, so the call was not made');
} catch (\Throwable $callcost_error) {
    Failure::reportThrown($callcost_error);
}
Failure::allowExit();
exit(1);
