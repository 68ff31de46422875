package worker

import (
	"fmt"
	"path"
	"runtime"
	"strconv"
	"strings"
)

const mostFrames = 1000

// Reached is what the generated code returns, unless a setup or a `before` has returned first.
type Reached struct{}

// A failure starts with a line of the generated file, which the runner turns into the user's own.
type failure string

// In a deferred function, the stack still has the line that panicked or returned.
func failureHere(text string) failure {
	for depth := 0; depth < mostFrames; depth++ {
		_, file, line, _ := runtime.Caller(depth)
		if name := path.Base(file); strings.HasPrefix(name, "callcost_unit") {
			return failure(fmt.Sprintf("%s:%d: %s", name, line, text))
		}
	}
	return failure(text)
}

func failureOf(cause interface{}) failure {
	if known, is := cause.(failure); is {
		return known
	}
	return failureHere(fmt.Sprintf("panic: %v (%T)", cause, cause))
}

// Why a function is ending, or "" if all is well.
func whyEnding(cause interface{}, result *interface{}, early string) failure {
	switch {
	case cause != nil:
		return failureOf(cause)
	case result == nil || *result == Reached{}:
		return ""
	case *result == nil:
		return failureHere(early)
	}
	return failureHere(fmt.Sprint(early, ": ", *result))
}

// GuardSetup is deferred by a setup, and with nil by an `init`. A failure answers every command.
func GuardSetup(result *interface{}) {
	if why := whyEnding(recover(), result, "the setup returned before its end"); why != "" {
		serve(func([]string) { send("error", string(why)) })
	}
}

// CheckParam ends a setup that has left a parameter with another value. Another type is fine.
func CheckParam(seen interface{}, value int, cause string) {
	number, err := strconv.ParseFloat(fmt.Sprint(seen), 64)
	if (err != nil || number != float64(value)) && fmt.Sprintf("%d", seen) != strconv.Itoa(value) {
		panic(failure(cause))
	}
}

// GuardBefore is deferred by the function that holds a `before` and its call.
func GuardBefore(result *interface{}) {
	if why := whyEnding(recover(), result, "`before` returned without the call"); why != "" {
		panic(why)
	}
}
