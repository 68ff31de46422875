<?php

declare(strict_types=1);

namespace Callcost;

/** The command `count`, whose replies tell the observer what to count. */
final class Counting extends Batch
{
    public function begin(): void
    {
        Channel::write("begin\n");
    }

    public function enterCall(): void
    {
        Channel::write("resume\n");
    }

    public function leaveCall(): void
    {
        Channel::write("pause\n");
        parent::leaveCall();
    }

    protected function reply(): void
    {
        Channel::write("ok\n");
    }
}
