<?php

declare(strict_types=1);

namespace Callcost;

use CompileError;
use PhpToken;

/** A setup, a `before` or a call, parsed by itself so that a mistake shows at its own line. */
final class Text
{
    /** @var list<Statement> */
    public readonly array $statements;
    public readonly bool $isExpression;

    public function __construct(public readonly string $name, string $typed)
    {
        $source = self::completed($typed);
        try {
            $this->statements = Statement::split(self::parse($source));
        } catch (CompileError $error) {
            throw $this->refusal($error, $typed);
        }
        $this->isExpression = self::isExpression($source);
    }

    /** @return list<PhpToken> */
    private static function parse(string $source): array
    {
        return array_slice(@PhpToken::tokenize("<?php $source", TOKEN_PARSE), 1);
    }

    /** Without the tags of a file, and with the last semicolon, on the same lines. */
    private static function completed(string $typed): string
    {
        $source = preg_replace(
            ['/\A(?:#!.*)?(\s*)<\?php\b/i', '/\A(\s*)<\?=/'],
            ['$1', '$1echo '],
            $typed,
        );
        // PHP sees the end of a heredoc only if something follows it.
        $tokens = array_slice(@PhpToken::tokenize('<?php ' . rtrim($source) . "\n"), 1);
        $words = array_filter($tokens, fn ($token) => !$token->isIgnorable());
        $last = end($words);
        if ($last && $last->is(T_INLINE_HTML)) {
            return "$source<?php ;";
        }
        if ($last && $last->is(T_CLOSE_TAG)) {
            $last->text = ';';
        } elseif ($last && !$last->is([ord(';'), T_ENCAPSED_AND_WHITESPACE])) {
            $last->text .= ';';
        }
        return rtrim(implode($tokens));
    }

    private static function isExpression(string $source): bool
    {
        try {
            $statements = Statement::split(self::parse("throw $source"));
        } catch (CompileError) {
            return false;
        }
        $words = implode(array_map(fn ($statement) => $statement->spelling(), $statements));
        $ends = array_filter($statements, fn ($part) => str_ends_with($part->spelling(), ';'));
        return count($ends) === 1 && str_ends_with($words, ';');
    }

    private function refusal(CompileError $error, string $typed): Refusal
    {
        $lines = explode("\n", $typed);
        $line = min($error->getLine(), count($lines));
        $message = $error->getMessage();
        try {
            self::parse($typed);
        } catch (CompileError $asTyped) {
            // The semicolon at the end isn't the user's.
            if (str_contains($message, 'token ";"') && $asTyped->getLine() === $line) {
                $message = str_contains($typed, '<?') ? $message : $asTyped->getMessage();
            }
        }
        return new Refusal($this->name, $line, "$message\n" . trim($lines[$line - 1]));
    }

    /** @param callable(Statement): bool $test */
    public function any(callable $test): bool
    {
        return (bool) array_filter($this->statements, $test);
    }

    /** @param callable(Statement): ?string $write gives null to leave a statement's lines empty */
    public function source(callable $write): string
    {
        return implode(array_map(fn ($part) => $write($part) ?? $part->blank(), $this->statements));
    }
}
