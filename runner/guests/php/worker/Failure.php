<?php

declare(strict_types=1);

namespace Callcost;

/** Tells callcost of an exception, a fatal error or an `exit`, at the user's line. */
final class Failure
{
    private const FATAL = E_ERROR | E_CORE_ERROR | E_COMPILE_ERROR | E_PARSE | E_USER_ERROR;

    /** The worker's, while it has a command to answer. A child that a call forks has none. */
    private static ?int $process = null;

    public static function watchForExit(): void
    {
        self::$process = getmypid();
        register_shutdown_function(self::atExit(...));
    }

    public static function allowExit(): void
    {
        self::$process = null;
    }

    private static function atExit(): void
    {
        ini_set('memory_limit', '-1'); // which may be the cause
        $error = error_get_last();
        if ($error && $error['type'] & self::FATAL) {
            self::report("Fatal error: {$error['message']}", [$error]);
        } else {
            self::report('`exit` or `die` ended the script');
        }
    }

    public static function reportThrown(\Throwable $error): void
    {
        $places = [['file' => $error->getFile(), 'line' => $error->getLine()]];
        $isOurs = dirname($error->getFile()) === __DIR__;
        $message = $isOurs ? $error->getMessage() : $error::class . ": {$error->getMessage()}";
        self::report($message, $isOurs ? [] : [...$places, ...$error->getTrace()]);
    }

    /** @param list<array{file?: string, line?: int}> $places from the innermost outward */
    public static function report(string $message, array $places = []): void
    {
        if (self::$process === getmypid()) {
            Channel::send('error', self::placed(self::withoutScript($message), $places));
        }
    }

    /** @param list<array{file?: string, line?: int}> $places */
    private static function placed(string $message, array $places): string
    {
        $places = array_values(array_filter($places, fn ($place) => isset($place['file'])));
        foreach ($places as $depth => ['file' => $file, 'line' => $line]) {
            if (str_starts_with(basename($file), 'callcost_unit')) {
                return basename($file) . ":$line: $message";
            }
            if ($depth === 0) {
                $message .= " (at $file:$line)";
            }
        }
        return $message;
    }

    /** Some of PHP's messages name a place, whose lines in a generated file would mislead. */
    public static function withoutScript(string $message): string
    {
        $place = '\/[^\n]*?callcost_unit\d+\.php(?: on line |:)\d+';
        $mentions = [" \(previously declared in $place\)", "(, called)? in $place", ":$place"];
        return preg_replace('/' . implode('|', $mentions) . '/', '', $message);
    }
}
