empty:
  setup: function empty_function() {}
  call: empty_function()
pid:
  call: getmypid()
ppid:
  setup: &posix Callcost\Skip::unlessLoaded('posix')
  call: posix_getppid()
uid:
  setup: *posix
  call: posix_getuid()
clock:
  call: hrtime(true)
walltime:
  call: microtime(true)
walltime/seconds:
  call: time()
walltime/datetime:
  call: new DateTimeImmutable()
  answer: (new DateTimeImmutable())->getTimestamp()
cputime:
  call: getrusage()
  answer: >-
    (($u = getrusage())['ru_utime.tv_sec'] + $u['ru_stime.tv_sec']) * 1_000_000
    + $u['ru_utime.tv_usec'] + $u['ru_stime.tv_usec']
cwd:
  call: getcwd()
cpus:
  setup: Callcost\Skip::unlessLoaded('pcntl')
  call: count(pcntl_getcpuaffinity())
  since: "8.4"
hostname:
  call: gethostname()
random:
  call: random_bytes(16)
  answer: bin2hex(random_bytes(16))
localtime:
  call: localtime()
  answer: localtime()[2]
getenv:
  call: getenv('HOME')
write:
  setup: $f = fopen('/dev/null', 'w')
  call: fwrite($f, 'x')
print:
  call: echo "x\n"
file:
  call: clearstatcache(); stat('/dev/null')
file/open:
  call: fclose(fopen('/dev/null', 'r'))
filesize:
  setup: &page $path = getenv('CALLCOST_SAMPLES') . '/page'
  call: filesize($path)
filesize/uncached:
  setup: *page
  call: clearstatcache(); filesize($path)
  answer: clearstatcache() ?? filesize($path)
realpath:
  setup: *page
  call: realpath($path)
realpath/uncached:
  setup: *page
  call: clearstatcache(true); realpath($path)
  answer: clearstatcache(true) ?? realpath($path)
readfile:
  setup: *page
  call: file_get_contents($path)
  answer: strlen(file_get_contents($path))
readdir:
  setup: $path = getenv('CALLCOST_SAMPLES') . '/names'
  call: scandir($path, SCANDIR_SORT_NONE)
  answer: count(array_diff(scandir($path, SCANDIR_SORT_NONE), ['.', '..']))
thread/fiber:
  call: (new Fiber(function () {}))->start()
handoff/fiber:
  setup: |
    $fiber = new Fiber(function () { while (true) Fiber::suspend(); });
    $fiber->start();
  call: $fiber->resume()
sleep:
  call: usleep(1000)
socket:
  setup: |
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    $client = stream_socket_client('tcp://' . stream_socket_get_name($listener, false));
    $server = stream_socket_accept($listener);
  call: fwrite($client, 'x'); fwrite($server, fread($server, 1)); fread($client, 1)
# Accepted sockets inherit the option, and so close with a reset that leaves no port waiting.
connect:
  setup: |
    Callcost\Skip::unlessLoaded('sockets');
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    $socket = socket_import_stream($listener);
    socket_set_option($socket, SOL_SOCKET, SO_LINGER, ['l_onoff' => 1, 'l_linger' => 0]);
    $address = 'tcp://' . stream_socket_get_name($listener, false);
  call: $c = stream_socket_client($address); fclose(stream_socket_accept($listener)); fclose($c)
alloc:
  setup: $size = 1 << 20
  call: str_repeat('x', $size)
signal:
  setup: |
    Callcost\Skip::unlessLoaded('pcntl', 'posix');
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, function () {});
    $pid = getmypid();
  call: posix_kill($pid, SIGUSR1)
spawn:
  call: proc_close(proc_open(['true'], [], $pipes))
spawn/shell:
  call: exec('exec true')
  answer: exec('exec true', $lines, $status) . $status
startup:
  setup: &empty $empty = getenv('CALLCOST_SAMPLES') . '/empty'
  call: proc_close(proc_open([PHP_BINARY, $empty], [], $pipes))
startup/no-ini:
  setup: *empty
  call: proc_close(proc_open([PHP_BINARY, '-n', $empty], [], $pipes))
