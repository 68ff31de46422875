<?php

declare(strict_types=1);

namespace Callcost;

/** The lines to and from callcost. */
final class Channel
{
    private const ESCAPES = ['\\' => '\\\\', "\t" => '\t', "\n" => '\n'];
    private const MOST_BYTES = 2000;

    /** @var resource */
    private static $commands;
    /** @var resource */
    private static $replies;

    public static function open(): void
    {
        self::$commands = fopen('php://fd/3', 'rb');
        self::$replies = fopen('php://fd/4', 'wb');
        stream_set_timeout(self::$commands, -1);
        stream_set_timeout(self::$replies, -1);
    }

    /** @return ?list<string> null at the end */
    public static function receive(): ?array
    {
        $line = fgets(self::$commands);
        if ($line === false) {
            return null;
        }
        $unescape = fn (string $field): string => strtr($field, array_flip(self::ESCAPES));
        return array_map($unescape, explode("\t", substr($line, 0, -1)));
    }

    public static function send(string|int ...$fields): void
    {
        $escape = fn (string|int $field): string
            => strtr(substr("$field", 0, self::MOST_BYTES), self::ESCAPES);
        self::write(implode("\t", array_map($escape, $fields)) . "\n");
    }

    /** Allocates nothing, so it can mark the ends of what is counted. */
    public static function write(string $line): void
    {
        fwrite(self::$replies, $line);
    }
}
