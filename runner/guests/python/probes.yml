empty:
  setup: "def empty_function(): pass"
  call: empty_function()
pid:
  call: os.getpid()
ppid:
  call: os.getppid()
tid:
  call: threading.get_native_id()
  since: "3.8"
tid/attribute:
  call: threading.current_thread().native_id
  since: "3.8"
tid/ident:
  call: threading.get_ident()
uid:
  call: os.getuid()
clock:
  call: time.monotonic()
  answer: time.monotonic_ns()
clock/perf-counter:
  call: time.perf_counter_ns()
walltime:
  call: time.time()
walltime/datetime:
  setup: from datetime import datetime, timezone
  call: datetime.now(timezone.utc)
  answer: datetime.now(timezone.utc).timestamp()
cputime:
  call: time.process_time()
  answer: time.process_time_ns()
cwd:
  call: os.getcwd()
cwd/pathlib:
  call: pathlib.Path.cwd()
cpus:
  call: os.cpu_count()
cpus/affinity:
  call: len(os.sched_getaffinity(0))
hostname:
  call: socket.gethostname()
hostname/platform:
  call: platform.node()
random:
  call: os.urandom(16)
localtime:
  call: time.localtime()
  answer: time.localtime().tm_hour
getenv:
  call: os.environ.get("HOME")
write:
  setup: fd = os.open("/dev/null", os.O_WRONLY)
  call: os.write(fd, b"x")
putc:
  setup: f = open("/dev/null", "wb")
  call: f.write(b"x")
print:
  call: print("x")
file:
  call: os.stat("/dev/null")
file/open:
  call: open("/dev/null", "rb").close()
filesize:
  setup: path = os.environ["CALLCOST_SAMPLES"] + "/page"
  call: os.path.getsize(path)
realpath:
  setup: path = os.environ["CALLCOST_SAMPLES"] + "/page"
  call: os.path.realpath(path)
readfile:
  setup: path = pathlib.Path(os.environ["CALLCOST_SAMPLES"], "page")
  call: path.read_bytes()
  answer: len(path.read_bytes())
readfile/text:
  setup: path = pathlib.Path(os.environ["CALLCOST_SAMPLES"], "page")
  call: path.read_text("utf-8")
  answer: len(path.read_text("utf-8"))
readdir:
  setup: path = os.environ["CALLCOST_SAMPLES"] + "/names"
  call: os.listdir(path)
  answer: len(os.listdir(path))
readdir/pathlib:
  setup: path = pathlib.Path(os.environ["CALLCOST_SAMPLES"], "names")
  call: list(path.iterdir())
  answer: len(list(path.iterdir()))
thread:
  call: t = threading.Thread(); t.start(); t.join()
thread/asyncio:
  setup: "async def nothing(): pass"
  call: await asyncio.create_task(nothing())
lock:
  setup: |
    lock = threading.Lock()
    threading.Thread(target=threading.Event().wait, daemon=True).start()
  call: "with lock: pass"
lock/asyncio:
  setup: |
    async def make_lock(): return asyncio.Lock()
    lock = await make_lock()
  call: await lock.acquire(); lock.release()
handoff:
  setup: |
    there, back = queue.Queue(), queue.Queue()
    def send_back():
        while True: back.put(there.get())
    threading.Thread(target=send_back, daemon=True).start()
  call: there.put(1); back.get()
handoff/executor:
  setup: |
    pool = concurrent.futures.ThreadPoolExecutor(1)
    pool.submit(int).result()
  call: pool.submit(int).result()
handoff/asyncio:
  setup: |
    async def send_back():
        while True: await back.put(await there.get())
    async def start():
        return asyncio.Queue(), asyncio.Queue(), asyncio.create_task(send_back())
    there, back, partner = await start()
  call: await there.put(1); await back.get()
yield:
  call: os.sched_yield()
yield/sleep:
  call: time.sleep(0)
yield/asyncio:
  call: await asyncio.sleep(0)
sleep:
  call: time.sleep(0.001)
sleep/asyncio:
  call: await asyncio.sleep(0.001)
socket:
  setup: |
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        server = listener.accept()[0]
  call: client.send(b"x"); server.send(server.recv(1)); client.recv(1)
  since: "3.8"
socket/asyncio:
  setup: |
    async def send_back(reader, writer):
        while True: writer.write(await reader.readexactly(1))
    listener = await asyncio.start_server(send_back, "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection(*listener.sockets[0].getsockname())
  call: writer.write(b"x"); await reader.readexactly(1)
# Accepted sockets inherit the option, and so close with a reset that leaves no port waiting.
connect:
  setup: |
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    address = listener.getsockname()
  call: "with socket.create_connection(address): listener.accept()[0].close()"
  since: "3.8"
alloc:
  setup: size = 1 << 20
  call: b"x" * size
signal:
  setup: "signal.signal(signal.SIGUSR1, lambda number, frame: None)"
  call: signal.raise_signal(signal.SIGUSR1)
  since: "3.8"
spawn:
  call: subprocess.run(["true"])
  answer: subprocess.run(["true"]).returncode
spawn/shell:
  call: os.system("exec true")
startup:
  setup: empty = os.environ["CALLCOST_SAMPLES"] + "/empty"
  call: subprocess.call([sys.executable, empty])
startup/no-site:
  setup: empty = os.environ["CALLCOST_SAMPLES"] + "/empty"
  call: subprocess.call([sys.executable, "-S", empty])
