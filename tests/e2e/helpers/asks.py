"""A Node program with interleaved asynchronous work at several lines."""

import collections
import random

# Each is one line, about a file F of its own. A large file takes several reads.
ASKS = [
    "await fsp.stat(F)",
    "await new Promise((done) => fs.access(F, done))",
    "await fsp.readFile(F)",
    "await new Promise((done) => fs.readFile(F, done))",
    "await fsp.appendFile(F, 'x')",
    "await new Promise((done) => fs.appendFile(F, 'x', done))",
    "const file = await fsp.open(F); await file.readFile(); await file.close()",
    "await fsp.chmod(F, 0o644); await null; await fsp.truncate(F, 700000)",
]
# Node begins these in a tick or a promise of its own, when the line is over.
DEFERRED = [
    "await new Promise((done) => fs.createReadStream(F).on('close', done).resume())",
    "await new Promise((done) => fs.createWriteStream(F).end('x').on('close', done))",
    "await Promise.resolve(F).then(fsp.stat)",
]


def plant(folder, seed, turns_of_a_task=12):
    """Tasks that each take lines at random, some in a Worker. Returns each line's turns."""
    chance = random.Random(seed)
    asks = chance.sample(2 * ASKS + DEFERRED, 2 * len(ASKS) + len(DEFERRED))
    tasks = [chance.choices(range(len(asks)), k=turns_of_a_task) for _ in range(8)]
    tasks[0] += range(len(asks))
    lines = ["const fs = require('fs'), fsp = fs.promises, lines = ["]
    for number, ask in enumerate(asks, 2):
        (folder / f"f{number}").write_bytes(bytes(chance.choice([9, 700000])))
        lines.append(f"async (F = 'f{number}') => {{ {ask} }},")
    lines.append(
        f"""];
const {{ Worker, isMainThread }} = require('worker_threads'), tasks = {tasks};
if (isMainThread) new Worker(__filename);
tasks.slice(isMainThread ? 0 : 5, isMainThread ? 5 : 8).forEach(async (task) => {{
  for (const line of task) await lines[line]();
}});"""
    )
    (folder / "app.js").write_text("\n".join(lines))
    turns = collections.Counter(line for task in tasks for line in task)
    return {line + 2: (asks[line], count) for line, count in turns.items()}


# Runs its arguments where perf_event_open is refused.
NO_PERF = """#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 13),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
    return execv(words[1], words + 1);
}"""
