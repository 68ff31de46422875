package worker

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

const (
	leastHeap   = 4 << 20 // at which the collector runs
	mostOnStack = 1024    // the compiler copies a larger argument of Keep to the heap
)

// The account that `go test -benchmem` reads, which covers all goroutines.
type account struct {
	objects, bytes uint64
	now            runtime.MemStats
}

func (a *account) start() {
	runtime.ReadMemStats(&a.now)
	a.objects, a.bytes = a.objects-a.now.Mallocs, a.bytes-a.now.TotalAlloc
}

func (a *account) stop() {
	runtime.ReadMemStats(&a.now)
	a.objects, a.bytes = a.objects+a.now.Mallocs, a.bytes+a.now.TotalAlloc
}

func (a *account) add(l Loop, calls uint64) {
	if l.HasBefore {
		Start, Stop = a.start, a.stop
		l.Run(calls)
		return
	}
	a.start()
	l.Run(calls)
	a.stop()
}

func (l Loop) hasLargeResult() bool {
	if l.Value == nil {
		return false
	}
	values, _ := l.Value().([]interface{})
	for _, value := range values {
		if value != nil && reflect.TypeOf(value).Size() > mostOnStack {
			return true
		}
	}
	return false
}

// The objects that other goroutines allocate in so long.
func background(ms uint64) {
	var idle account
	if runtime.NumGoroutine() > 1 {
		time.Sleep(1) // the first sleep allocates its timer
		idle.start()
		time.Sleep(time.Duration(ms) * time.Millisecond)
		idle.stop()
	}
	send("ok", strconv.FormatUint(idle.objects, 10))
}

// The collector allocates too, and empties every sync.Pool. `go test` rounds that away, and a rare
// allocation with it. Here it runs between stretches of calls, and a call on no account follows it.
func (l Loop) allocations(calls uint64) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var sum, none account
	var heap, fullHeap uint64
	callsIntoC := runtime.NumCgoCall()
	for left, stretch := calls, uint64(1); left > 0; {
		if heap >= fullHeap {
			runtime.GC()
			none.add(l, 1)
			heap, fullHeap = none.now.HeapAlloc, 2*none.now.HeapAlloc+leastHeap
		}
		if stretch > left {
			stretch = left
		}
		sum.add(l, stretch)
		left -= stretch
		if sum.now.HeapAlloc < heap+leastHeap/4 {
			stretch *= 2
		}
		heap = sum.now.HeapAlloc
	}
	if sum.bytes > calls*mostOnStack && l.hasLargeResult() {
		send("skip", "keeping a result of over 1 KiB copies it to the heap; assign it to a variable")
		return
	}
	reply := []string{"ok", strconv.FormatUint(sum.objects, 10), strconv.FormatUint(sum.bytes, 10)}
	if runtime.NumCgoCall() > callsIntoC { // only they reach malloc, and none of this is from it
		reply = append(reply, "", "0", "0")
	}
	send(reply...)
}
