<?php

declare(strict_types=1);

namespace Callcost;

/** The commands `answer` and `fork`. A built-in probe that has an answer sets the value. */
final class Answer
{
    public mixed $value = null;

    public static function of(\Generator $probe): string
    {
        $probe->send($answer = new self());
        return is_scalar($answer->value) ? "$answer->value" : throw new Skip('it has no answer');
    }

    /** @return array{int, string} the child's process id, and its answer */
    public static function afterFork(\Generator $probe): array
    {
        Skip::unlessLoaded('pcntl');
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $child = pcntl_fork();
        if ($child === 0) {
            try {
                fwrite($theirs, self::of($probe));
                exit(0);
            } catch (\Throwable) {
                exit(1);
            }
        }
        if ($child < 0) {
            throw new Skip('fork failed');
        }
        fclose($theirs);
        $text = stream_get_contents($ours);
        pcntl_waitpid($child, $status);
        return $status === 0 ? [$child, $text] : throw new \Error('the call failed after fork');
    }
}
