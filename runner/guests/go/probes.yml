empty:
  setup: "//go:noinline\nfunc emptyFunction() {}"
  call: emptyFunction()
pid:
  call: os.Getpid()
ppid:
  call: os.Getppid()
tid:
  call: syscall.Gettid()
uid:
  call: os.Getuid()
clock:
  setup: var start = time.Now()
  call: time.Since(start)
  answer: time.Since(start).Nanoseconds()
walltime:
  call: time.Now()
  answer: time.Now().Unix()
cputime:
  setup: var ru syscall.Rusage
  call: syscall.Getrusage(0, &ru)
  answer: func() int64 { syscall.Getrusage(0, &ru); return ru.Utime.Nano() + ru.Stime.Nano() }()
cwd:
  call: os.Getwd()
cwd/syscall:
  call: syscall.Getwd()
cpus:
  call: runtime.NumCPU()
hostname:
  call: os.Hostname()
random:
  setup: var b16 = make([]byte, 16)
  call: rand.Read(b16)
  answer: func() []byte { rand.Read(b16); return b16 }()
localtime:
  call: time.Now().Hour()
getenv:
  call: os.Getenv("HOME")
write:
  setup: |
    var f, _ = os.OpenFile("/dev/null", os.O_WRONLY, 0)
    var x = []byte("x")
  call: f.Write(x)
putc:
  setup: |
    var f, _ = os.OpenFile("/dev/null", os.O_WRONLY, 0)
    var w = bufio.NewWriter(f)
  call: w.WriteByte('x')
print:
  call: fmt.Println("x")
file:
  call: os.Stat("/dev/null")
file/open:
  call: f, _ := os.Open("/dev/null"); f.Close()
# All setups run as the worker starts. So what would disturb another probe is left to
# callcost_prepare, which runs when this one is loaded.
filesize:
  setup: var path = os.Getenv("CALLCOST_SAMPLES") + "/page"
  call: os.Stat(path)
  answer: func() int64 { info, _ := os.Stat(path); return info.Size() }()
realpath:
  setup: var path = os.Getenv("CALLCOST_SAMPLES") + "/page"
  call: filepath.EvalSymlinks(path)
  answer: func() string { real, _ := filepath.EvalSymlinks(path); return real }()
readfile:
  setup: var path = os.Getenv("CALLCOST_SAMPLES") + "/page"
  call: os.ReadFile(path)
  answer: func() int { text, _ := os.ReadFile(path); return len(text) }()
readdir:
  setup: var path = os.Getenv("CALLCOST_SAMPLES") + "/names"
  call: os.ReadDir(path)
  answer: func() int { names, _ := os.ReadDir(path); return len(names) }()
thread:
  setup: var wg sync.WaitGroup
  call: wg.Add(1); go wg.Done(); wg.Wait()
lock:
  setup: var mu sync.Mutex
  call: mu.Lock(); mu.Unlock()
lock/read:
  setup: var mu sync.RWMutex
  call: mu.RLock(); mu.RUnlock()
handoff:
  setup: |
    var there, back = make(chan int), make(chan int)
    func init() {
        callcost_prepare = func() {
            go func() {
                for n := range there {
                    back <- n
                }
            }()
        }
    }
  call: there <- 1; <-back
yield:
  call: runtime.Gosched()
sleep:
  call: time.Sleep(time.Millisecond)
socket:
  setup: |
    var client, server net.Conn
    var b = []byte("x")
    func check(err error) {
        if err != nil {
            panic(err)
        }
    }
    func pass(from, to net.Conn) {
        _, err := from.Write(b)
        check(err)
        _, err = to.Read(b)
        check(err)
    }
    func init() {
        callcost_prepare = func() {
            listener, err := net.Listen("tcp4", "127.0.0.1:0")
            check(err)
            client, err = net.Dial("tcp4", listener.Addr().String())
            check(err)
            server, err = listener.Accept()
            check(err)
            listener.Close()
        }
    }
  call: pass(client, server); pass(server, client)
socket/goroutine:
  setup: |
    var client net.Conn
    var b = []byte("x")
    func check(_ int, err error) {
        if err != nil {
            panic(err)
        }
    }
    func init() {
        callcost_prepare = func() {
            listener, err := net.Listen("tcp4", "127.0.0.1:0")
            check(0, err)
            client, err = net.Dial("tcp4", listener.Addr().String())
            check(0, err)
            server, err := listener.Accept()
            check(0, err)
            listener.Close()
            go func() {
                for b := []byte("x"); ; check(server.Write(b)) {
                    check(server.Read(b))
                }
            }()
        }
    }
  call: check(client.Write(b)); check(client.Read(b))
# Accepted sockets inherit the option, and so close with a reset that leaves no port waiting.
connect:
  setup: |
    var listener net.Listener
    var address string
    func check(err error) {
        if err != nil {
            panic(err)
        }
    }
    func must(conn net.Conn, err error) net.Conn {
        check(err)
        return conn
    }
    func init() {
        callcost_prepare = func() {
            var err error
            listener, err = net.Listen("tcp4", "127.0.0.1:0")
            check(err)
            address = listener.Addr().String()
            raw, err := listener.(*net.TCPListener).SyscallConn()
            check(err)
            check(raw.Control(func(fd uintptr) {
                level, reset := syscall.SOL_SOCKET, syscall.Linger{Onoff: 1}
                check(syscall.SetsockoptLinger(int(fd), level, syscall.SO_LINGER, &reset))
            }))
        }
    }
  call: c := must(net.Dial("tcp", address)); must(listener.Accept()).Close(); c.Close()
alloc:
  setup: var x = []byte("x")
  call: bytes.Repeat(x, 1<<20)
signal:
  setup: |
    var signals, pid = make(chan os.Signal, 1), 0
    func init() {
        callcost_prepare = func() {
            pid = os.Getpid()
            signal.Notify(signals, syscall.SIGUSR1)
        }
    }
  call: syscall.Kill(pid, syscall.SIGUSR1); <-signals
spawn:
  call: exec.Command("true").Run()
  answer: func() int { c := exec.Command("true"); c.Run(); return c.ProcessState.ExitCode() }()
startup:
  setup: |
    var emptyMain string
    func init() {
        callcost_prepare = func() {
            worker, _ := os.Executable()
            emptyMain = filepath.Join(filepath.Dir(worker), "empty")
        }
    }
  call: exec.Command(emptyMain).Run()
  answer: func() int { c := exec.Command(emptyMain); c.Run(); return c.ProcessState.ExitCode() }()
