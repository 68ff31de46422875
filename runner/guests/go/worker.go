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
	monotonicClock  = 1 // CLOCK_MONOTONIC
	processCPUClock = 2 // CLOCK_PROCESS_CPUTIME_ID
	threadCPUClock  = 3 // CLOCK_THREAD_CPUTIME_ID
)

// Loop is one generated call. Value is nil for statements.
type Loop struct {
	Run       func(calls uint64)
	Prepare   func()             // optional: the part of a setup that waits for `load`
	Value     func() interface{} // the result of Values
	HasBefore bool               // Run calls Start and Stop around each call
}

// Unit runs a setup, and gives its loops to a function.
type Unit func(func(...Loop)) interface{}

var (
	begin   = []byte("begin\n")
	ok      = []byte("ok\n")
	resume  = []byte("resume\n")
	pause   = []byte("pause\n")
	escaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`)
)

// Start and Stop stand around each call that has a `before`. The current command says what they do.
var Start, Stop func()

// Until `migrate`, the main goroutine stays on the main thread, for which it is locked this early.
func init() {
	runtime.LockOSThread()
	syscall.CloseOnExec(commands)
	syscall.CloseOnExec(replies)
}

// Keep makes the compiler produce a call's results.
func Keep(values ...interface{}) { runtime.KeepAlive(values) }

// Kept is where results would go, which makes them escape.
var Kept []interface{}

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

func readClock(clock uintptr) int64 {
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

func (l Loop) time(calls uint64) {
	var inside time.Duration
	if l.HasBefore {
		origin := time.Now()
		Start = func() { inside -= time.Since(origin) }
		Stop = func() { inside += time.Since(origin) }
	}
	firstThread, processCPU := syscall.Gettid(), readClock(processCPUClock)
	cpu := readClock(threadCPUClock)
	start := time.Now()
	l.Run(calls)
	wall := int64(time.Since(start))
	cpu = readClock(threadCPUClock) - cpu
	thread := syscall.Gettid()
	if thread != firstThread {
		cpu = readClock(processCPUClock) - processCPU
	}
	if l.HasBefore {
		send("inside", strconv.FormatInt(int64(inside), 10))
	}
	send("ok", strconv.FormatInt(wall, 10), strconv.FormatInt(cpu, 10), strconv.Itoa(thread))
}

// Lets the scheduler move the calls as it moves any code. The threads that it will want are started
// first, since one that is started from the measuring thread would inherit its one CPU.
func migrate() {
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

func (l Loop) count(calls uint64) {
	Start = func() { write(resume) }
	Stop = func() { write(pause) }
	write(begin)
	l.Run(calls)
	write(ok)
}

// The answer is the first result, unless the last one is an error.
func (l Loop) answer() {
	if l.Value == nil {
		send("skip", "statements have no value")
		return
	}
	values, _ := l.Value().([]interface{})
	if values == nil {
		send("skip", "`before` returned without the call")
		return
	}
	if err, failed := values[len(values)-1].(error); failed {
		values[0] = err
	}
	send("ok", fmt.Sprint(values[0]))
}

func obey(fields []string, units [][]Loop, slots map[string]Loop) {
	defer func() {
		if cause := recover(); cause != nil {
			send("error", string(failureOf(cause)))
		}
	}()
	switch fields[0] {
	case "load":
		loops := units[number(fields[2])]
		loop := loops[number(fields[3])]
		loop.Value = loops[number(fields[4])].Value
		if loop.Prepare != nil {
			loop.Prepare()
		}
		slots[fields[1]] = loop
		send("ok")
	case "time":
		slots[fields[1]].time(number(fields[2]))
	case "count":
		slots[fields[1]].count(number(fields[2]))
	case "allocations":
		slots[fields[1]].allocations(number(fields[2]))
	case "background":
		background(number(fields[2]))
	case "timers":
		tellTimers()
	case "migrate":
		migrate()
	case "answer":
		slots[fields[1]].answer()
	default:
		send("skip", "Go's worker has no command "+fields[0])
	}
}

func serve(handle func(fields []string)) {
	send("hello", "1", "0")
	for lines := bufio.NewScanner(os.NewFile(commands, "commands")); lines.Scan(); {
		handle(strings.Split(lines.Text(), "\t"))
	}
	os.Exit(0)
}

// Main runs the setups, and obeys the runner until its commands end. It does so from within the
// last setup, which is a user's only one, so that what that has deferred stays open for the calls.
func Main(units ...Unit) {
	var ready [][]Loop
	for _, unit := range units {
		unit(func(loops ...Loop) {
			if ready = append(ready, loops); len(ready) == len(units) {
				slots := map[string]Loop{}
				serve(func(fields []string) { obey(fields, ready, slots) })
			}
		})
	}
}
