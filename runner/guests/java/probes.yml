# There is no `uid` or `hostname`: Java's ways to those also ask the name service.
empty:
  setup: static void emptyFunction() {}
  call: emptyFunction()
pid:
  call: ProcessHandle.current().pid()
ppid:
  call: ProcessHandle.current().parent()
  answer: ProcessHandle.current().parent().get().pid()
tid:
  call: Thread.currentThread().getId()
clock:
  call: System.nanoTime()
walltime:
  call: System.currentTimeMillis()
  answer: System.currentTimeMillis() / 1000
walltime/instant:
  call: Instant.now()
  answer: Instant.now().getEpochSecond()
cputime:
  setup: |
    import com.sun.management.OperatingSystemMXBean;
    OperatingSystemMXBean os = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
  call: os.getProcessCpuTime()
cwd:
  call: System.getProperty("user.dir")
cwd/path:
  call: Path.of("").toAbsolutePath()
cpus:
  call: Runtime.getRuntime().availableProcessors()
random:
  setup: SecureRandom random = new SecureRandom(); byte[] b16 = new byte[16];
  call: random.nextBytes(b16)
  answer: new BigInteger(128, random)
localtime:
  call: LocalDateTime.now()
  answer: LocalDateTime.now().getHour()
getenv:
  call: System.getenv("HOME")
write:
  setup: OutputStream out = new FileOutputStream("/dev/null");
  call: out.write('x')
putc:
  setup: OutputStream buffered = new BufferedOutputStream(new FileOutputStream("/dev/null"));
  call: buffered.write('x')
print:
  call: System.out.println("x")
file:
  setup: Path devNull = Path.of("/dev/null");
  call: Files.size(devNull)
file/open:
  call: new FileInputStream("/dev/null").close()
filesize:
  setup: Path path = Path.of(System.getenv("CALLCOST_SAMPLES"), "page");
  call: Files.size(path)
realpath:
  setup: Path path = Path.of(System.getenv("CALLCOST_SAMPLES"), "page");
  call: path.toRealPath()
readfile:
  setup: Path path = Path.of(System.getenv("CALLCOST_SAMPLES"), "page");
  call: Files.readAllBytes(path)
  answer: Files.readAllBytes(path).length
readdir:
  setup: |
    Path path = Path.of(System.getenv("CALLCOST_SAMPLES"), "names");
    List<Path> all(Stream<Path> paths) { try (paths) { return paths.toList(); } }
  call: all(Files.list(path))
  answer: all(Files.list(path)).size()
readdir/file:
  setup: File folder = new File(System.getenv("CALLCOST_SAMPLES"), "names");
  call: folder.list()
  answer: folder.list().length
thread:
  call: var t = new Thread(() -> {}); t.start(); t.join();
thread/virtual:
  call: Thread.startVirtualThread(() -> {}).join();
  since: "21"
# The JIT would merge the locking of neighbouring calls, but not across a real call.
lock:
  setup: final Object lock = new Object(); static void emptyFunction() {}
  call: synchronized (lock) {} emptyFunction();
lock/reentrant:
  setup: final Lock lock = new ReentrantLock();
  call: lock.lock(); lock.unlock();
handoff:
  setup: |
    final BlockingQueue<Integer> there = new LinkedBlockingQueue<>();
    final BlockingQueue<Integer> back = new LinkedBlockingQueue<>();
    { new Thread(new FutureTask<Void>(() -> { for (;;) back.put(there.take()); })).start(); }
  call: there.put(1); back.take();
handoff/executor:
  setup: |
    final ExecutorService pool = Executors.newSingleThreadExecutor();
    { pool.submit(() -> 1).get(); }
  call: pool.submit(() -> 1).get()
handoff/virtual:
  setup: |
    final BlockingQueue<Integer> there = new LinkedBlockingQueue<>();
    final BlockingQueue<Integer> back = new LinkedBlockingQueue<>();
    { Thread.startVirtualThread(new FutureTask<Void>(() -> { for (;;) back.put(there.take()); })); }
  call: there.put(1); back.take();
  since: "21"
yield:
  call: Thread.yield();
sleep:
  call: Thread.sleep(1);
sleep/park:
  call: LockSupport.parkNanos(1_000_000);
socket:
  setup: |
    import java.net.*;
    final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    final Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort());
    final Socket server = listener.accept();
    final InputStream in = client.getInputStream(), serverIn = server.getInputStream();
    final OutputStream out = client.getOutputStream(), serverOut = server.getOutputStream();
  call: out.write('x'); serverOut.write(serverIn.read()); in.read();
# The accepted side closes with a reset, which leaves no port waiting.
connect:
  setup: |
    import java.net.*;
    final InetAddress host = InetAddress.getLoopbackAddress();
    final ServerSocket listener = new ServerSocket(0, 1, host);
    final int port = listener.getLocalPort();
    void reset(Socket peer) throws IOException { peer.setSoLinger(true, 0); peer.close(); }
  call: try (var s = new Socket(host, port)) { reset(listener.accept()); }
alloc:
  setup: byte[] filled(byte[] block) { Arrays.fill(block, (byte) 1); return block; }
  call: filled(new byte[1 << 20])
# Only the module jdk.unsupported has signals. Each is handled on a new thread.
signal:
  setup: |
    import sun.misc.Signal;
    final Signal signal = new Signal("USR1");
    final Semaphore handled = new Semaphore(0);
    { Signal.handle(signal, raised -> handled.release()); }
  call: Signal.raise(signal); handled.acquire();
spawn:
  call: new ProcessBuilder("true").start().waitFor()
# Without -XX:-UsePerfData, a JVM that is killed leaves a file in /tmp.
startup:
  setup: |
    public static class Empty { public static void main(String[] words) {} }
    final ProcessBuilder emptyMain = new ProcessBuilder(
        System.getProperty("java.home") + "/bin/java", "-XX:-UsePerfData",
        "-cp", System.getProperty("java.class.path"), Empty.class.getName());
  call: emptyMain.start().waitFor()
