<?php

declare(strict_types=1);

namespace Callcost;

/** What was asked for can't be done with this PHP. */
final class Skip extends \Exception
{
    public static function unlessLoaded(string ...$extensions): void
    {
        foreach ($extensions as $extension) {
            if (!extension_loaded($extension)) {
                throw new self("it needs PHP's extension $extension, which is not loaded");
            }
        }
    }
}
