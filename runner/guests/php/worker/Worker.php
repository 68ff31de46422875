<?php

declare(strict_types=1);

namespace Callcost;

/** Obeys callcost's commands, until one needs the top level. */
final class Worker
{
    private const NO_ALLOCATIONS = 'PHP tells only how much memory is in use, not what was taken';

    /** @var array<int, \Generator|UsersScript> by slot; a generator is a built-in probe */
    private static array $probes = [];
    /** @var array<int, bool> */
    private static array $hasBefore = [];
    private static UsersScript $script;
    private static ?Batch $lastBatch = null;

    public static function start(): void
    {
        Channel::open();
        Failure::watchForExit();
        Channel::send('hello', 1, 0);
    }

    /** Returns the path of a user's script, which is to be loaded. */
    public static function awaitScript(): string
    {
        self::$script = self::serve();
        self::$script->beforeSetup();
        return self::$script->path;
    }

    /** That script asks for it after its setup, and after each batch. */
    public static function nextBatch(): Batch
    {
        if (!self::$lastBatch) {
            self::$script->afterSetup();
            Channel::send('ok');
        } elseif (self::$lastBatch->calls > 0) {
            self::$script->afterCalls();
        }
        $batch = self::serve();
        self::$lastBatch = $batch instanceof Batch
            ? $batch
            : throw new \Error("PHP's worker runs only one call of the user's");
        self::$script->sendWarning();
        $batch->begin();
        return $batch;
    }

    private static function serve(): UsersScript|Batch
    {
        while ($fields = Channel::receive()) {
            try {
                if ($forTopLevel = self::obey(...$fields)) {
                    return $forTopLevel;
                }
            } catch (Skip $skip) {
                Channel::send('skip', $skip->getMessage());
            } catch (\Throwable $error) {
                Failure::reportThrown($error);
            }
        }
        Failure::allowExit();
        exit(0);
    }

    private static function obey(string $command, string $slot, string ...$words): ?object
    {
        $slot = (int) $slot;
        return match ($command) {
            'load' => self::load($slot, ...$words),
            'time' => self::run($slot, new Timing((int) $words[0], self::$hasBefore[$slot])),
            'count' => self::run($slot, new Counting((int) $words[0], self::$hasBefore[$slot])),
            'answer' => Channel::send('ok', Answer::of(self::builtIn($slot))),
            'fork' => Channel::send('ok', ...Answer::afterFork(self::builtIn($slot))),
            'allocations' => throw new Skip(self::NO_ALLOCATIONS),
            default => throw new Skip("PHP's worker has no command $command"),
        };
    }

    private static function load(int $slot, string $path, string $before, string ...$users): ?object
    {
        self::$hasBefore[$slot] = (bool) $before;
        if ($users) {
            return self::$probes[$slot] = new UsersScript($path, ...$users);
        }
        self::$probes[$slot] = require $path;
        self::$probes[$slot]->current(); // its setup
        Channel::send('ok');
        return null;
    }

    private static function run(int $slot, Batch $batch): ?Batch
    {
        if (self::$probes[$slot] instanceof UsersScript) {
            return $batch;
        }
        $batch->begin();
        self::$probes[$slot]->send($batch);
        return null;
    }

    private static function builtIn(int $slot): \Generator
    {
        $probe = self::$probes[$slot];
        return $probe instanceof \Generator ? $probe : throw new Skip('it has no answer');
    }
}
