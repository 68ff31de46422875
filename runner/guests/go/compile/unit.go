package main

import (
	"fmt"
	"regexp"
	"strings"
)

const unitFunction = "Callcost_unit"

// Ahead of Go 1.20, and since.
var unusedImport = regexp.MustCompile(
	`imported and not used: ("[^"]+")(?: as (\w+))?|("[^"]+") imported (?:as (\w+) )?and not used`)

// A unit is a setup with the calls that share it.
type unit struct {
	index  int
	setup  string
	params []param
	loops  []*loop
	unused map[imported]bool
	lines  []string
	spans  []span // a text comes before the generated lines around it
}

// A span is lines of a unit's file, from 1, that belong to the setup or to a loop.
type span struct {
	first, last int
	text        string // "setup", "before" or "call"; "" for generated lines
	loop        *loop
}

func (u *unit) file() string { return fmt.Sprintf("callcost_unit%d.go", u.index) }

func (u *unit) texts(l *loop) map[string]*string {
	if l == nil {
		return map[string]*string{"setup": &u.setup}
	}
	return map[string]*string{"before": l.before, "call": &l.call}
}

// Returns what it added.
func (u *unit) add(l *loop, template string) string {
	start := len(u.lines)
	for _, line := range strings.Split(template, "\n") {
		mark := strings.TrimSuffix(line, ",")
		name := strings.ToLower(mark)
		if text, isMark := u.texts(l)[name]; !isMark {
			u.lines = append(u.lines, line)
		} else if text != nil {
			first := len(u.lines) + 1
			u.lines = append(u.lines, strings.Split(*text+line[len(mark):], "\n")...)
			u.spans = append(u.spans, span{first, len(u.lines), name, l})
		}
	}
	if l != nil {
		u.spans = append(u.spans, span{start + 1, len(u.lines), "", l})
	}
	return strings.Join(u.lines[start:], "\n") + "\n"
}

func (u *unit) generate(root string) string {
	// Without the empty line, cgo would read the mark as a part of the C code above `import "C"`.
	const setup = "//callcost_setup\n\nSETUP\n//callcost_end"
	params, checks := "", ""
	for _, p := range u.params {
		params += fmt.Sprintf("var %s int = %d\n", p.Name, p.Value)
		checks += fmt.Sprintf(
			"\ncallcost_worker.CheckParam(%s, %d, \"the setup sets %[1]s, which is a parameter\")",
			p.Name, p.Value)
	}
	u.lines, u.spans = nil, nil
	u.add(nil, fmt.Sprintf(`package unit
import callcost_worker %q
%[2]s
%svar callcost_prepare func()
%[2]s
func %[4]s(callcost_ready func(...callcost_worker.Loop)) (callcost_result interface{}) {
defer callcost_worker.GuardSetup(&callcost_result)
%[2]s%[5]s`, root+"/worker", setup, params, unitFunction, checks))
	for _, l := range u.loops {
		l.written = l.form
		l.shown = params + u.setup + "\n" + u.add(l, l.template())
	}
	u.add(nil, "callcost_ready(")
	for _, l := range u.loops {
		u.add(l, l.entryTemplate())
	}
	u.add(nil, ")\nreturn callcost_worker.Reached{}\n}\n")
	return strings.Join(u.lines, "\n")
}

func (u *unit) spanAt(line int) *span {
	for i, s := range u.spans {
		if s.first <= line && line <= s.last {
			return &u.spans[i]
		}
	}
	return nil
}

// Whether an error at that line tells how to write the unit instead.
func (u *unit) learn(message string, line int) bool {
	if match := unusedImport.FindStringSubmatch(message); match != nil {
		spec := imported{path: match[1] + match[3], name: match[2] + match[4]}
		isNew := !u.unused[spec]
		u.unused[spec] = true
		return isNew
	}
	s := u.spanAt(line)
	return s != nil && s.loop != nil && s.text != "before" && s.loop.learn(message)
}

// An error of the reply, yet without its message.
func (u *unit) errorAt(s *span, line, column int) object {
	problem := object{"unit": u.index}
	if s.loop != nil {
		problem["call"] = s.loop.number
	}
	if s.text != "" {
		problem["text"], problem["line"], problem["column"] = s.text, line-s.first+1, column
	}
	return problem
}

// The compiler would blame the generated lines below a loose end, or another text.
func (u *unit) looseEnd() object {
	for _, l := range append([]*loop{nil}, u.loops...) {
		for _, name := range []string{"setup", "before", "call"} {
			text := u.texts(l)[name]
			if text == nil {
				continue
			}
			if cause, offset := looseEnd([]byte(*text + "\n")); cause != "" {
				ahead := (*text)[:offset]
				problem := u.errorAt(&span{first: 1, text: name, loop: l},
					strings.Count(ahead, "\n")+1, offset-strings.LastIndex(ahead, "\n"))
				problem["message"] = cause
				return problem
			}
		}
	}
	return nil
}

func (u *unit) places(l *loop) []object {
	places := []object{}
	for _, s := range u.spans {
		if s.loop == l && s.text != "" {
			places = append(places,
				object{"file": u.file(), "text": s.text, "first": s.first, "last": s.last})
		}
	}
	return places
}

func (u *unit) reply() object {
	var calls []object
	for _, l := range u.loops {
		load := strings.Fields(fmt.Sprintln(u.index, l.number, l.answer))
		calls = append(calls, object{"load": load, "loop": l.shown, "places": u.places(l)})
	}
	return object{"places": u.places(nil), "calls": calls}
}
