<?php

declare(strict_types=1);

namespace Callcost;

use PhpToken;

/**
 * A statement at the top level of a text, with the comments ahead of it. One with several blocks,
 * such as `if` with `else`, comes in as many parts.
 */
final class Statement
{
    private const OPENING = [
        '(', '[', '{', T_CURLY_OPEN, T_DOLLAR_OPEN_CURLY_BRACES, T_ATTRIBUTE,
    ];
    private const CLOSING = [')', ']', '}'];
    private const DECLARING = [
        T_USE, T_CONST, T_NAMESPACE, T_CLASS, T_INTERFACE, T_TRAIT, T_ENUM, T_ABSTRACT, T_FINAL,
        T_READONLY,
    ];

    /** @param list<PhpToken> $tokens */
    private function __construct(private readonly array $tokens)
    {
    }

    /**
     * @param list<PhpToken> $tokens
     * @return list<self>
     */
    public static function split(array $tokens): array
    {
        $statements = $current = [];
        $depth = 0;
        foreach ($tokens as $token) {
            $current[] = $token;
            $depth += self::nesting($token);
            if ($depth > 0 || !self::is($token, ';', '}', T_CLOSE_TAG)) {
                continue;
            }
            $statement = new self($current);
            if (!self::is($token, '}') || !$statement->startsWith(T_USE, T_CONST)) {
                $statements[] = $statement;
                $current = [];
            }
        }
        return [...$statements, new self($current)];
    }

    /** PhpToken::is() would take a piece of a string for the bracket that it spells. */
    private static function is(?PhpToken $token, int|string ...$kinds): bool
    {
        return $token && in_array($token->id < 256 ? $token->text : $token->id, $kinds, true);
    }

    private static function nesting(PhpToken $token): int
    {
        return self::is($token, ...self::OPENING) <=> self::is($token, ...self::CLOSING);
    }

    /** @return list<PhpToken> without comments, white space and leading attributes */
    private function words(): array
    {
        $words = [];
        $depth = 0;
        foreach ($this->tokens as $token) {
            if ($depth > 0 || (!$words && self::is($token, T_ATTRIBUTE))) {
                $depth += self::nesting($token);
            } elseif (!$token->isIgnorable()) {
                $words[] = $token;
            }
        }
        return $words;
    }

    public function startsWith(int|string ...$kinds): bool
    {
        return self::is($this->words()[0] ?? null, ...$kinds);
    }

    public function has(int ...$kinds): bool
    {
        return (bool) array_filter($this->tokens, fn ($token) => self::is($token, ...$kinds));
    }

    /** The same for two statements that differ only in their layout. */
    public function spelling(): string
    {
        return implode(' ', $this->words());
    }

    public function isStrictTypes(): bool
    {
        return stripos($this->spelling(), 'declare ( strict_types ') === 0;
    }

    public function isDeclaration(): bool
    {
        [, $second, $third] = $this->words() + [null, null, null];
        return $this->startsWith(...self::DECLARING)
            || ($this->startsWith(T_FUNCTION)
                && self::is("$second" === '&' ? $third : $second, T_STRING));
    }

    public function isNamespaceBlock(): bool
    {
        return $this->startsWith(T_NAMESPACE) && str_ends_with($this->spelling(), '}');
    }

    public function source(): string
    {
        return implode(array_map(self::sourceOf(...), $this->tokens));
    }

    /** The script lies in callcost's cache, but stands for a file of the project. */
    private static function sourceOf(PhpToken $token): string
    {
        return match ($token->id) {
            T_DIR => '\Callcost\DIR',
            T_FILE => '\Callcost\FILE',
            default => $token->text,
        };
    }

    /** The source, with a jump to `$label` for each `return` outside a function. */
    public function sourceJumpingTo(string $label): string
    {
        $source = '';
        $depth = 0;
        $return = null; // the depth of the one that is being read
        $definition = null; // likewise, of a function or a class
        foreach ($this->tokens as $token) {
            $depth += self::nesting($token);
            $text = self::sourceOf($token);
            if ($definition !== null) {
                $definition = $depth === $definition && self::is($token, '}') ? null : $definition;
            } elseif (self::is($token, T_FUNCTION, T_CLASS, T_TRAIT, T_ENUM, T_INTERFACE)) {
                $definition = $depth;
            } elseif (self::is($token, T_RETURN)) {
                [$return, $text] = [$depth, '{'];
            } elseif ($depth === $return && self::is($token, ';', T_CLOSE_TAG)) {
                [$return, $text] = [null, "; goto $label; }" . ltrim($text, ';')];
            }
            $source .= $text;
        }
        return $source;
    }

    /** As many lines, with nothing on them. */
    public function blank(): string
    {
        return str_repeat("\n", substr_count($this->source(), "\n"));
    }
}
