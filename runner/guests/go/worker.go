// Package worker runs generated loops by the worker protocol.
package worker

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const (
	commands        = 3
	replies         = 4
	mostText        = 2000
	processCPUClock = 2 // CLOCK_PROCESS_CPUTIME_ID
	threadCPUClock  = 3 // CLOCK_THREAD_CPUTIME_ID
)

// Loop is one generated call. Value is nil for statements.
type Loop struct {
	Run   func(calls uint64)
	Value func() []interface{}
}

type probe struct {
	run   func(calls uint64)
	value func() []interface{}
}

var (
	begin   = []byte("begin\n")
	ok      = []byte("ok\n")
	escaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`)
)

// Until `roam`, the main goroutine stays on the main thread, for which it is locked this early.
func init() { runtime.LockOSThread() }

// Keep makes the compiler produce a call's results.
func Keep(values ...interface{}) { runtime.KeepAlive(values) }

// Values gathers a call's results.
func Values(values ...interface{}) []interface{} { return values }

// A raw call, so that the scheduler makes none of its own around it.
func write(line []byte) {
	syscall.RawSyscall(syscall.SYS_WRITE, replies, uintptr(unsafe.Pointer(&line[0])), uintptr(len(line)))
}

func send(fields ...string) {
	for i, field := range fields {
		if len(field) > mostText {
			field = field[:mostText]
		}
		fields[i] = escaper.Replace(strings.ToValidUTF8(field, "?"))
	}
	write([]byte(strings.Join(fields, "\t") + "\n"))
}

func cpuTime(clock uintptr) int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func number(field string) uint64 {
	value, err := strconv.ParseUint(field, 10, 64)
	if err != nil {
		panic(err)
	}
	return value
}

func (p probe) time(calls uint64) {
	firstThread, processCPU := syscall.Gettid(), cpuTime(processCPUClock)
	cpu := cpuTime(threadCPUClock)
	start := time.Now()
	p.run(calls)
	wall := int64(time.Since(start))
	cpu = cpuTime(threadCPUClock) - cpu
	thread := syscall.Gettid()
	if thread != firstThread {
		cpu = cpuTime(processCPUClock) - processCPU
	}
	send("ok", strconv.FormatInt(wall, 10), strconv.FormatInt(cpu, 10), strconv.Itoa(thread))
}

// Lets the scheduler move the calls as it moves any code. The threads that it will want are started
// first, since one that is started from the measuring thread would inherit its one CPU.
func roam() {
	var locked sync.WaitGroup
	threads := runtime.GOMAXPROCS(0) + 2
	locked.Add(threads)
	for ; threads > 0; threads-- {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
	locked.Wait()
	runtime.UnlockOSThread()
	send("ok")
}

func (p probe) count(calls uint64) {
	write(begin)
	p.run(calls)
	write(ok)
}

// The answer is the first result, unless the last one is an error.
func (p probe) answer() {
	if p.value == nil {
		send("skip", "statements have no value")
		return
	}
	values := p.value()
	if err, failed := values[len(values)-1].(error); failed {
		values[0] = err
	}
	send("ok", fmt.Sprint(values[0]))
}

func obey(fields []string, units [][]Loop, probes map[string]probe) {
	defer func() {
		if cause := recover(); cause != nil {
			send("error", fmt.Sprintf("panic: %v (%T)", cause, cause))
		}
	}()
	switch fields[0] {
	case "load":
		loops := units[number(fields[2])]
		probes[fields[1]] = probe{loops[number(fields[3])].Run, loops[number(fields[4])].Value}
		send("ok")
	case "time":
		probes[fields[1]].time(number(fields[2]))
	case "count":
		probes[fields[1]].count(number(fields[2]))
	case "roam":
		roam()
	case "answer":
		probes[fields[1]].answer()
	default:
		send("skip", "Go's worker has no command "+fields[0])
	}
}

// Serve obeys the runner until its commands end.
func Serve(units ...[]Loop) {
	syscall.CloseOnExec(commands)
	syscall.CloseOnExec(replies)
	probes := map[string]probe{}
	send("hello", "1", "0")
	for lines := bufio.NewScanner(os.NewFile(commands, "commands")); lines.Scan(); {
		obey(strings.Split(lines.Text(), "\t"), units, probes)
	}
}
