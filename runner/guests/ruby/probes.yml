empty:
  setup: def empty_function; end
  call: empty_function
pid:
  call: Process.pid
ppid:
  call: Process.ppid
tid:
  call: Thread.current.native_thread_id
  since: "3.1"
uid:
  call: Process.uid
clock:
  setup: MONOTONIC = Process::CLOCK_MONOTONIC
  call: Process.clock_gettime(MONOTONIC)
walltime:
  call: Time.now
  answer: Time.now.to_i
cputime:
  setup: PROCESS_CPUTIME = Process::CLOCK_PROCESS_CPUTIME_ID
  call: Process.clock_gettime(PROCESS_CPUTIME)
cwd:
  call: Dir.pwd
cpus:
  call: Etc.nprocessors
hostname:
  call: Socket.gethostname
random:
  call: SecureRandom.bytes(16)
  answer: SecureRandom.bytes(16).unpack1('H*')
localtime:
  call: Time.now.hour
getenv:
  call: ENV['HOME']
write:
  setup: f = File.open('/dev/null', 'w')
  call: f.syswrite('x')
putc:
  setup: f = File.open('/dev/null', 'w')
  call: f.write('x')
print:
  call: puts 'x'
file:
  call: File.stat('/dev/null')
file/open:
  call: File.open('/dev/null').close
filesize:
  setup: path = "#{ENV['CALLCOST_SAMPLES']}/page"
  call: File.size(path)
realpath:
  setup: path = "#{ENV['CALLCOST_SAMPLES']}/page"
  call: File.realpath(path)
readfile:
  setup: path = "#{ENV['CALLCOST_SAMPLES']}/page"
  call: File.read(path)
  answer: File.read(path).size
readdir:
  setup: path = "#{ENV['CALLCOST_SAMPLES']}/names"
  call: Dir.children(path)
  answer: Dir.children(path).size
thread:
  call: Thread.new {}.join
thread/fiber:
  call: Fiber.new {}.resume
lock:
  setup: mutex = Mutex.new; Thread.new { sleep }
  call: mutex.synchronize {}
handoff:
  setup: |
    there, back = Queue.new, Queue.new
    Thread.new { loop { back << there.pop } }
  call: there << 1; back.pop
handoff/fiber:
  setup: fiber = Fiber.new { loop { Fiber.yield } }
  call: fiber.resume
yield:
  call: Thread.pass
sleep:
  call: sleep 0.001
socket:
  setup: |
    listener = TCPServer.new('127.0.0.1', 0)
    client = TCPSocket.new('127.0.0.1', listener.addr[1])
    server = listener.accept
  call: client.write('x'); server.write(server.read(1)); client.read(1)
# Accepted sockets inherit the option, and so close with a reset that leaves no port waiting.
connect:
  setup: |
    listener = TCPServer.new('127.0.0.1', 0)
    listener.setsockopt(Socket::Option.linger(true, 0))
    port = listener.addr[1]
  call: TCPSocket.open('127.0.0.1', port) { listener.accept.close }
alloc:
  call: "'x' * (1 << 20)"
signal:
  setup: trap('USR1') {}; pid = Process.pid
  call: Process.kill('USR1', pid)
spawn:
  call: system('true')
  answer: system('true'); $?.exitstatus
startup:
  setup: require 'rbconfig'; ruby, empty = RbConfig.ruby, "#{ENV['CALLCOST_SAMPLES']}/empty"
  call: system(ruby, empty)
  answer: system(ruby, empty); $?.exitstatus
startup/no-gems:
  setup: require 'rbconfig'; ruby, empty = RbConfig.ruby, "#{ENV['CALLCOST_SAMPLES']}/empty"
  call: system(ruby, '--disable=gems', empty)
  answer: system(ruby, '--disable=gems', empty); $?.exitstatus
