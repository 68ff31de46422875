<?php

declare(strict_types=1);

namespace Callcost;

/** The generated file of one call: its setup, and a loop that runs each of the worker's batches. */
final class Script
{
    private const END = 'callcost_end';

    public string $source = '';
    /** What --explain shows. */
    public string $shown = '';
    /** @var list<array{file: string, text: string, first: int, last: int}> */
    public array $places = [];

    public function __construct(
        public readonly string $file,
        private readonly Text $setup,
        private readonly ?Text $before,
        private readonly Text $call,
    ) {
    }

    /**
     * All of it stands at the top level. A function would reach the setup's variables through
     * references, which makes arithmetic and comparisons slower.
     */
    public function writeForUser(): void
    {
        $ofLoop = array_filter([$this->before, $this->call]);
        $this->source = "<?php\n";
        foreach ($ofLoop as $text) {
            $this->addText($text, fn ($part) => $part->isStrictTypes() ? $part->source() : null);
        }
        // The loop goes into the setup's last namespace.
        $blocks = array_filter($this->setup->statements, fn ($part) => $part->isNamespaceBlock());
        $last = end($blocks);
        $this->addText(
            $this->setup,
            fn ($part) => $part === $last ? substr($part->source(), 0, -1) : $part->source(),
        );
        $this->addDeclarations($ofLoop);
        $this->addHidden('while ($callcost_batch = \Callcost\Worker::nextBatch()) {');
        $this->addLoop();
        $this->addHidden('}');
        $this->add($last ? '}' : '');
    }

    /** Many share a worker, so each is a generator with variables of its own. */
    public function writeBuiltIn(Text $answer): void
    {
        $this->addHidden('<?php return (function () {');
        $this->addText($this->setup, fn ($part) => $part->source());
        $this->addHidden('while ($callcost_batch = yield) {');
        $this->addHidden('if ($callcost_batch instanceof \Callcost\Answer) {');
        if ($answer->isExpression) {
            $value = $answer->source(fn ($part) => $part->source());
            $this->addHidden("\$callcost_batch->value = $value");
        }
        $this->addHidden('continue; }');
        $this->addLoop();
        $this->addHidden('}})();');
    }

    /**
     * Imports, functions and classes can't be repeated, so they come ahead of the loop.
     *
     * @param array<Text> $texts
     */
    private function addDeclarations(array $texts): void
    {
        $known = array_map(fn ($part) => $part->spelling(), $this->setup->statements);
        foreach ($texts as $text) {
            $isNew = fn ($part) => $part->isDeclaration() && !in_array($part->spelling(), $known);
            $this->addText($text, fn ($part) => $isNew($part) ? $part->source() : null);
            array_push($known, ...array_map(fn ($part) => $part->spelling(), $text->statements));
        }
    }

    private function addLoop(): void
    {
        $repeats = fn ($part) => !$part->isDeclaration() && !$part->isStrictTypes();
        $returns = $this->call->any(
            fn ($part) => $part->sourceJumpingTo(self::END) !== $part->source(),
        );
        // A `break` outside the call's own loops ends the call, and not its repetition.
        $breaks = $this->call->any(
            fn ($part) => $repeats($part) && $part->has(T_BREAK, T_CONTINUE),
        );
        // Since 8.5, some functions warn when their value is dropped.
        $drops = PHP_VERSION_ID >= 80500 && $this->call->isExpression;

        $this->add('for ($callcost_left = $callcost_batch->calls; $callcost_left > 0; '
            . '--$callcost_left) {');
        if ($this->before) {
            $this->addText($this->before, fn ($part) => $repeats($part) ? $part->source() : null);
            $this->add('$callcost_batch->enterCall();');
        }
        $this->add(($breaks ? 'do {' : '') . ($drops ? '(void)' : ''));
        $this->addText(
            $this->call,
            fn ($part) => $repeats($part) ? $part->sourceJumpingTo(self::END) : null,
        );
        $this->add(($breaks ? '} while (false);' : '') . ($returns ? self::END . ':' : ''));
        $this->add($this->before ? '$callcost_batch->leaveCall();' : '');
        $this->add('}');
        $this->addHidden('$callcost_batch->end($callcost_left);');
    }

    /** @param callable(Statement): ?string $write */
    private function addText(Text $text, callable $write): void
    {
        $lines = $text->source($write);
        if (trim($lines) === '') {
            return;
        }
        $first = substr_count($this->source, "\n") + 1;
        $last = $first + substr_count($lines, "\n");
        $this->places[] = ['file' => $this->file, 'text' => $text->name] + compact('first', 'last');
        $this->add($lines);
    }

    private function add(string $lines): void
    {
        $this->addHidden($lines);
        $this->shown .= "$lines\n";
    }

    private function addHidden(string $lines): void
    {
        $this->source .= "$lines\n";
    }
}
