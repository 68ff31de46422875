title: PHP
install: "install PHP (Debian: apt install php-cli), or name one with --runtime php=PATH"
find: [php]
ask:
  - run: [$found, -n, -r, 'echo PHP_VERSION, "\n", PHP_BINARY;']
    match: '^(?<release>\d+\.[\d.]+).*\n(?<real>/.*)$'
version: PHP $release
executable: $real

# With php.ini, which may be what loads the tokenizer.
compile: [$executable, -d, auto_prepend_file=, $folder/compile.php]
# Newer releases empty the stat cache whenever they read or write a file or a pipe.
sockets: true

# Enough for the JIT, where php.ini turns it on.
warmup_batches: 12
warmup_calls: 300
