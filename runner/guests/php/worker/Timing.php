<?php

declare(strict_types=1);

namespace Callcost;

/** The command `time`. */
final class Timing extends Batch
{
    private int $cpuAtBegin;
    private int $wallAtBegin;
    private int $wallAtEntry;
    private int $inside = 0;

    /** PHP has no clock for one thread, and no second thread either. */
    private static function cpuTime(): int
    {
        $usage = \getrusage();
        return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1_000_000_000
            + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) * 1000;
    }

    public function begin(): void
    {
        $this->cpuAtBegin = self::cpuTime();
        $this->wallAtBegin = \hrtime(true);
    }

    public function enterCall(): void
    {
        $this->wallAtEntry = \hrtime(true);
    }

    public function leaveCall(): void
    {
        $this->inside += \hrtime(true) - $this->wallAtEntry;
        parent::leaveCall();
    }

    protected function reply(): void
    {
        $wall = \hrtime(true) - $this->wallAtBegin;
        $cpu = self::cpuTime() - $this->cpuAtBegin;
        if ($this->hasBefore) {
            Channel::send('inside', $this->inside);
        }
        Channel::send('ok', $wall, $cpu);
    }
}
