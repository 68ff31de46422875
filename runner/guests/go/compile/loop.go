package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
)

// How a call stands in its loop.
type form int

const (
	oneResult form = iota
	twoResults
	moreResults
	statements
	ownFunction // for a `return` or a `defer`
)

const functionHead = "func() (callcost_result interface{}) {"

var wrongResults = regexp.MustCompile(
	`used as value|assignment mismatch|cannot initialize|use of untyped nil`)

type loop struct {
	number, answer int
	call           string
	before         *string
	form, written  form // the latter is the one that the compiler last saw
	shown          string
}

func newLoop(number int, call string, before *string, answer int) *loop {
	l := &loop{number: number, answer: answer, call: call, before: before, form: statements}
	if bare := withoutEnding(call); isExpressionList(bare) {
		l.call, l.form = bare, oneResult
	} else if endsWithFunction(call) {
		l.form = ownFunction
	}
	return l
}

// Without the semicolon and the comments at its end.
func withoutEnding(text string) string {
	end := 0
	scan([]byte(text), func(l lexeme) {
		if l.problem != "" { // as a comment that is never closed
			end = len(text)
		} else if l.kind != token.SEMICOLON && l.kind != token.EOF && l.end > end {
			end = l.end
		}
	})
	return text[:end]
}

func isExpressionList(text string) bool {
	_, err := parser.ParseExpr("f(" + text + ",)")
	return err == nil
}

// Whether it has a `return` or a `defer` of its own.
func endsWithFunction(text string) (found bool) {
	function, err := parser.ParseExpr("func() {" + text + "\n}")
	if literal, _ := function.(*ast.FuncLit); err == nil && literal != nil {
		ast.Inspect(literal.Body, func(node ast.Node) bool {
			switch node.(type) {
			case *ast.ReturnStmt, *ast.DeferStmt:
				found = true
			case *ast.FuncLit:
				return false
			}
			return true
		})
	}
	return found
}

// Whether the compiler's error shows the call to have another number of results.
func (l *loop) learn(message string) bool {
	if l.written >= statements || !wrongResults.MatchString(message) {
		return false
	}
	if strings.Contains(message, "(no value)") {
		l.form = statements
	} else if l.form == l.written {
		l.form++
	}
	return true
}

func (l *loop) body() string {
	switch l.form {
	case oneResult, twoResults:
		// What the results point to escapes, as where a program keeps them. They themselves are boxed
		// only in a branch that is never taken, and that the compiler drops after its escape analysis.
		return fmt.Sprintf(`%[1]s :=
CALL
        callcost_worker.Keep(%[1]s)
        if callcost_calls == 0 { callcost_worker.Kept = callcost_worker.Values(%[1]s) }`,
			[]string{"callcost_a", "callcost_a, callcost_b"}[l.form])
	case moreResults:
		return "callcost_worker.Keep(\nCALL,\n        )"
	case statements: // the switch is for a `break`
		return "switch { default:\nCALL\n        }"
	}
	return functionHead + "\nCALL\n        return }()"
}

// In a template, a line that starts with SETUP, BEFORE or CALL stands for that text.
func (l *loop) template() string {
	turn := l.body()
	if l.before != nil { // in a function, so that what it defers runs after each call
		turn = functionHead + `
        defer callcost_worker.GuardBefore(&callcost_result)
BEFORE
        callcost_worker.Start()
        ` + turn + `
        callcost_worker.Stop()
        return callcost_worker.Reached{} }()`
	}
	return fmt.Sprintf(`callcost_loop%d := func(callcost_calls uint64) {
    for ; callcost_calls > 0; callcost_calls-- {
        %s
    }
}`, l.number, turn)
}

func (l *loop) entryTemplate() string {
	value := "nil"
	if l.form < statements {
		value = functionHead + "\nBEFORE\nreturn callcost_worker.Values(\nCALL,\n)}"
	}
	return fmt.Sprintf("callcost_worker.Loop{Run: callcost_loop%d, Prepare: callcost_prepare, "+
		"HasBefore: %t, Value: %s},", l.number, l.before != nil, value)
}
