<?php

declare(strict_types=1);

namespace Callcost;

/** So many calls in a row, and what a command does around them. */
abstract class Batch
{
    private int $enclosedCalls = 0;

    public function __construct(public readonly int $calls, protected readonly bool $hasBefore)
    {
    }

    public function begin(): void
    {
    }

    /** A loop with a `before` encloses each call in this and leaveCall(). */
    public function enterCall(): void
    {
    }

    public function leaveCall(): void
    {
        $this->enclosedCalls++;
    }

    public function end(int $callsLeft): void
    {
        if ($callsLeft > 0 || ($this->hasBefore && $this->enclosedCalls < $this->calls)) {
            throw new \Error('a `break` or `continue` left the loop, so a call was not made');
        }
        $this->reply();
    }

    abstract protected function reply(): void;
}
