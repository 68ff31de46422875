<?php

declare(strict_types=1);

namespace Callcost;

/** A mistake at a line of the user's `setup`, `before` or `call`. */
final class Refusal extends \Exception
{
    public function __construct(
        public readonly string $text,
        public readonly int $textLine,
        string $message,
    ) {
        parent::__construct($message);
    }
}
