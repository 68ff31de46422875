package worker

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// Of a timer's `status`, which went in Go 1.23.
const (
	timerDeleted         = 3
	timerModifiedEarlier = 7
	timerModifiedLater   = 8
)

// Of its `state` since then: it is still queued, but nothing waits for it.
const timerZombie = 4

// What compile/layout.go wrote.
type layout map[string]int

type missingFromLayout struct{}

func readLayout() layout {
	program, _ := os.Executable()
	text, _ := os.ReadFile(program + ".layout")
	read := layout{}
	for lines := bytes.NewReader(text); ; {
		name, number := "", 0
		if _, err := fmt.Fscan(lines, &name, &number); err != nil {
			return read
		}
		read[name] = number
	}
}

func (l layout) has(name string) bool {
	_, found := l["runtime."+name]
	return found
}

func (l layout) of(name string) int {
	if !l.has(name) {
		panic(missingFromLayout{})
	}
	return l["runtime."+name]
}

func (l layout) field(structure unsafe.Pointer, name string) unsafe.Pointer {
	return unsafe.Add(structure, l.of(name))
}

// By its distance from an exported one, since the program may be loaded anywhere.
func (l layout) variable(name string) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(&runtime.MemProfileRate), l.of(name)-l.of("MemProfileRate"))
}

// When it fires, on the monotonic clock; 0 if it was stopped.
func (l layout) when(timer unsafe.Pointer) int64 {
	name := "timer.when"
	if l.has("timer.status") {
		switch *(*uint32)(l.field(timer, "timer.status")) {
		case timerDeleted:
			return 0
		case timerModifiedEarlier, timerModifiedLater:
			name = "timer.nextwhen"
		}
	} else if *(*uint8)(l.field(timer, "timer.state"))&timerZombie != 0 {
		return 0
	}
	return *(*int64)(l.field(timer, name))
}

// Those of the only processor.
func (l layout) queuedTimers() (timers []unsafe.Pointer) {
	queue := l.field((*(*[]unsafe.Pointer)(l.variable("allp")))[0], "p.timers")
	if !l.has("timers.heap") {
		return append(timers, *(*[]unsafe.Pointer)(queue)...)
	}
	heap, size := *(*[]byte)(l.field(queue, "timers.heap")), l.of("timerWhen")
	for i := range heap {
		entry := unsafe.Add(unsafe.Pointer(&heap[0]), i*size)
		timers = append(timers, *(*unsafe.Pointer)(l.field(entry, "timerWhen.timer")))
	}
	return timers
}

func (l layout) longestQueuedNs() (longest int64) {
	scavengers := *(*unsafe.Pointer)(l.field(l.variable("scavenger"), "scavengerState.timer"))
	now := readClock(monotonicClock)
	for _, timer := range l.queuedTimers() {
		if timer != nil && timer != scavengers && l.when(timer) != 0 {
			longest = greatest(longest, l.when(timer)-now, *(*int64)(l.field(timer, "timer.period")))
		}
	}
	return longest
}

func greatest(first int64, others ...int64) int64 {
	for _, other := range others {
		if other > first {
			first = other
		}
	}
	return first
}

func alarmNs() int64 {
	var timer struct{ interval, left syscall.Timeval }
	syscall.RawSyscall(syscall.SYS_GETITIMER, 0, uintptr(unsafe.Pointer(&timer)), 0)
	return greatest(timer.interval.Nano(), timer.left.Nano())
}

// The poller waits only for the nearest timer, so from outside a short one hides a long one.
func tellTimers() {
	defer func() {
		if cause := recover(); cause == (missingFromLayout{}) {
			send("ok", "-")
		} else if cause != nil {
			panic(cause)
		}
	}()
	l, longest := readLayout(), alarmNs()
	// That gathers the timers in one queue, which nothing changes while this goroutine runs.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// A goroutine that is at work for one of its timers is not waiting for the others.
	for looks := 0; looks < 3; looks++ {
		longest = greatest(longest, l.longestQueuedNs())
		time.Sleep(time.Millisecond)
	}
	send("ok", strconv.FormatInt(longest, 10), "alarm")
}
