# There is no `putc`: a write stream only queues its bytes, which would show a false 0.
empty:
  setup: function emptyFunction() {}
  call: emptyFunction()
pid:
  call: process.pid
ppid:
  call: process.ppid
tid:
  call: worker_threads.threadId
uid:
  call: process.getuid()
clock:
  call: process.hrtime.bigint()
clock/performance:
  setup: const { performance } = require('node:perf_hooks');
  call: performance.now()
walltime:
  call: Date.now()
  answer: Date.now() / 1000
cputime:
  call: process.cpuUsage()
  answer: Object.values(process.cpuUsage()).reduce((user, system) => user + system)
cwd:
  call: process.cwd()
cpus:
  call: os.availableParallelism()
  since: "18.14"
cpus/length:
  call: os.cpus().length
hostname:
  call: os.hostname()
random:
  call: crypto.randomBytes(16)
  answer: crypto.randomBytes(16).toString('hex')
localtime:
  call: new Date().getHours()
getenv:
  call: process.env.HOME
write:
  setup: const fd = fs.openSync('/dev/null', 'w');
  call: fs.writeSync(fd, 'x')
print:
  setup: console.log('');
  call: console.log('x')
print/stdout:
  setup: process.stdout.write('');
  call: process.stdout.write('x\n')
file:
  call: fs.statSync('/dev/null')
file/open:
  call: fs.closeSync(fs.openSync('/dev/null'))
filesize:
  setup: const file = `${process.env.CALLCOST_SAMPLES}/page`;
  call: fs.statSync(file).size
realpath:
  setup: const file = `${process.env.CALLCOST_SAMPLES}/page`;
  call: fs.realpathSync(file)
readfile:
  setup: const file = `${process.env.CALLCOST_SAMPLES}/page`;
  call: fs.readFileSync(file)
  answer: fs.readFileSync(file).length
readfile/async:
  setup: const file = `${process.env.CALLCOST_SAMPLES}/page`;
  call: await fs.promises.readFile(file)
  answer: (await fs.promises.readFile(file)).length
readdir:
  setup: const folder = `${process.env.CALLCOST_SAMPLES}/names`;
  call: fs.readdirSync(folder)
  answer: fs.readdirSync(folder).length
readdir/async:
  setup: const folder = `${process.env.CALLCOST_SAMPLES}/names`;
  call: await fs.promises.readdir(folder)
  answer: (await fs.promises.readdir(folder)).length
thread:
  setup: const { Worker } = require('node:worker_threads'), { once } = require('node:events');
  call: "await once(new Worker('', { eval: true }), 'exit')"
lock:
  setup: const { locks } = require('node:worker_threads');
  call: await locks.request('x', () => {})
  since: "24.5"
handoff:
  setup: |
    const { Worker } = require('node:worker_threads'), { once } = require('node:events');
    const worker = new Worker(`
      const { parentPort } = require('node:worker_threads');
      parentPort.on('message', (n) => parentPort.postMessage(n));
      parentPort.postMessage(0);`, { eval: true });
    await once(worker, 'message');
  call: worker.postMessage(1); await once(worker, 'message')
handoff/atomics:
  setup: |
    const { Worker } = require('node:worker_threads'), { once } = require('node:events');
    const turn = new Int32Array(new SharedArrayBuffer(4));
    function notifyAndWait(word, others) {
      Atomics.store(word, 0, others);
      Atomics.notify(word, 0);
      while (Atomics.load(word, 0) === others) Atomics.wait(word, 0, others);
    }
    const worker = new Worker(`
      const { parentPort, workerData } = require('node:worker_threads');
      parentPort.postMessage(0);
      while (Atomics.load(workerData, 0) === 0) Atomics.wait(workerData, 0, 0);
      for (;;) (${notifyAndWait})(workerData, 0);`, { eval: true, workerData: turn });
    await once(worker, 'message');
  call: notifyAndWait(turn, 1)
yield:
  setup: const { setImmediate } = require('node:timers/promises');
  call: await setImmediate()
yield/microtask:
  call: await null
sleep:
  setup: const { setTimeout } = require('node:timers/promises');
  call: await setTimeout(1)
sleep/atomics:
  setup: const word = new Int32Array(new SharedArrayBuffer(4));
  call: Atomics.wait(word, 0, 0, 1)
socket:
  setup: |
    const { once } = require('node:events');
    const server = net.createServer((peer) => peer.on('data', (data) => peer.write(data)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const client = net.connect(server.address().port, '127.0.0.1');
    await Promise.all([once(client, 'connect'), once(server, 'connection')]);
  call: client.write('x'); await once(client, 'data')
# The accepted side closes with a reset, which leaves no port waiting.
connect:
  setup: |
    const { once } = require('node:events');
    const server = net.createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    async function acceptAndClose(client) {
      const [[peer]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
      peer.resetAndDestroy();
      await Promise.all([once(peer, 'close'), once(client.destroy(), 'close')]);
    }
  call: await acceptAndClose(net.connect(port, '127.0.0.1'))
  since: "18.3"
alloc:
  call: Buffer.alloc(1 << 20, 1)
# A handler alone doesn't keep the event loop going.
signal:
  setup: |
    const { once } = require('node:events');
    process.on('SIGUSR2', () => {});
    new worker_threads.MessageChannel().port1.on('message', () => {});
  call: process.kill(process.pid, 'SIGUSR2'); await once(process, 'SIGUSR2')
spawn:
  call: child_process.spawnSync('true')
  answer: child_process.spawnSync('true').status
spawn/async:
  setup: const { once } = require('node:events');
  call: await once(child_process.spawn('true'), 'close')
  answer: (await once(child_process.spawn('true'), 'close'))[0]
startup:
  setup: const empty = `${process.env.CALLCOST_SAMPLES}/empty`;
  call: child_process.spawnSync(process.execPath, [empty]).status
