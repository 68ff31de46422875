<?php

declare(strict_types=1);

namespace Callcost;

/** What surrounds a user's script: its project, its parameters and PHP's complaints about it. */
final class UsersScript
{
    /** @var array<string, int> */
    private array $params = [];
    private ?\Closure $errorHandler = null;
    private ?string $complaint = null;

    public function __construct(
        public readonly string $path,
        private readonly string $project,
        private readonly string $autoload,
        string ...$params,
    ) {
        foreach ($params as $param) {
            [$name, $value] = explode('=', $param);
            $this->params[$name] = (int) $value;
        }
    }

    public function beforeSetup(): void
    {
        define('Callcost\DIR', $this->project);
        define('Callcost\FILE', "$this->project/(callcost)");
        if ($this->project !== getcwd()) {
            set_include_path($this->project . PATH_SEPARATOR . get_include_path());
        }
        if ($this->autoload && $autoloader = self::autoloaderOf($this->project)) {
            require_once $autoloader;
        }
        foreach ($this->params as $name => $value) {
            $GLOBALS[$name] = $value;
        }
    }

    /** That of the nearest composer.json, if Composer has written it. */
    private static function autoloaderOf(string $folder): ?string
    {
        if (!is_file("$folder/composer.json")) {
            return dirname($folder) === $folder ? null : self::autoloaderOf(dirname($folder));
        }
        $manifest = json_decode(file_get_contents("$folder/composer.json"), true);
        $vendor = getenv('COMPOSER_VENDOR_DIR') ?: $manifest['config']['vendor-dir'] ?? 'vendor';
        $autoloader = (str_starts_with($vendor, '/') ? '' : "$folder/") . "$vendor/autoload.php";
        return is_file($autoloader) ? $autoloader : null;
    }

    public function afterSetup(): void
    {
        foreach ($this->params as $name => $value) {
            if (!is_numeric($GLOBALS[$name] ?? null) || $GLOBALS[$name] != $value) {
                throw new \Error("the setup sets $name, which is a parameter");
            }
        }
        $this->errorHandler = function (int $level, string $message): bool {
            $this->complaint ??= error_reporting() & $level ? $message : null;
            return false;
        };
        if (set_error_handler($this->errorHandler) !== null) {
            restore_error_handler(); // the setup's own
        }
    }

    /** Only the first calls have the error handler, which would slow those that use `@`. */
    public function afterCalls(): void
    {
        if (!$this->errorHandler) {
            return;
        }
        $current = set_error_handler(null);
        restore_error_handler();
        if ($current === $this->errorHandler) {
            restore_error_handler();
        }
        $this->errorHandler = null;
    }

    public function sendWarning(): void
    {
        if ($this->complaint !== null) {
            Channel::send(
                'warn',
                'diagnostic',
                'PHP complains, and its message is part of what is measured: '
                    . Failure::withoutScript($this->complaint),
                'correct the call, or put @ before what may fail',
            );
            $this->complaint = null;
        }
    }
}
