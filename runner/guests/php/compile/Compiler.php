<?php

declare(strict_types=1);

namespace Callcost;

use stdClass;

/** Answers one request, as docs/porting.md describes it. */
final class Compiler
{
    private int $scripts = 0;
    /** @var array{unit?: int, call?: int} what is being compiled */
    private array $place = [];

    public function __construct(private readonly stdClass $request)
    {
    }

    /** @return array<string, mixed> */
    public function reply(): array
    {
        if (!extension_loaded('tokenizer')) {
            return ['errors' => [['message' => "it needs PHP's extension tokenizer"]]];
        }
        try {
            $units = array_map($this->unit(...), array_keys($this->request->units));
        } catch (Refusal $refusal) {
            $error = ['text' => $refusal->text, 'line' => $refusal->textLine];
            return ['errors' => [$this->place + $error + ['message' => $refusal->getMessage()]]];
        }
        // OPcache would pass over a script for as long as it is new.
        $options = ['-d', 'opcache.file_update_protection=0'];
        return ['start' => ['$executable', ...$options, '$folder/worker.php'], 'units' => $units];
    }

    /** @return array<string, mixed> */
    private function unit(int $index): array
    {
        $unit = $this->request->units[$index];
        $this->place = ['unit' => $index];
        $setup = new Text('setup', $unit->setup);
        $calls = [];
        foreach ($unit->calls as $this->place['call'] => $call) {
            $calls[] = $this->call($unit, $setup, $call);
        }
        return ['places' => [], 'calls' => $calls];
    }

    /** @return array<string, mixed> */
    private function call(stdClass $unit, Text $setup, stdClass $call): array
    {
        $before = $call->before === null ? null : new Text('before', $call->before);
        $file = 'callcost_unit' . $this->scripts++ . '.php';
        $script = new Script($file, $setup, $before, new Text('call', $call->call));
        $load = ["\$build/$file", $before ? 'before' : ''];
        $params = '';
        if ($this->request->builtin) {
            $script->writeBuiltIn(new Text('call', $unit->calls[$call->answer]->call));
        } else {
            $script->writeForUser();
            $hasAutoloader = str_contains($script->source, 'autoload.php');
            array_push($load, '$project', $hasAutoloader ? '' : 'autoload');
            foreach ($unit->params as $param) {
                $load[] = "$param->name=$param->value";
                $params .= "\$$param->name = $param->value;\n";
            }
        }
        file_put_contents("{$this->request->build}/$file", $script->source);
        return ['load' => $load, 'loop' => $params . $script->shown, 'places' => $script->places];
    }
}
