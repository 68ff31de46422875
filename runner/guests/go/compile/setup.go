package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
)

// A unit holds the user's setup three times: among the imports, at package level, and in a function.
// Each declaration and statement is left in the copy where it belongs, and blanked in the others.
var copyOfSetup = regexp.MustCompile(`(?ms)^//callcost_setup\n(.*?)^//callcost_end$`)

// Makes a file of a part.
const header = "package p;"

// A part is a declaration with the comments before it, or a statement, at a setup's top level.
type part struct {
	start, end     int
	tokens         []token.Token // outside all brackets
	declares, uses []string
	users          []*part
	function       *ast.FuncDecl
	hasValue       bool // it is a `var` with an initial value
	isLocal        bool
}

func (p *part) begins(tokens ...token.Token) bool {
	for i, wanted := range tokens {
		if i >= len(p.tokens) || p.tokens[i] != wanted {
			return false
		}
	}
	return true
}

func (p *part) isStatement() bool {
	isMethod := p.begins(token.FUNC, token.LPAREN, token.IDENT, token.LPAREN)
	return !(isMethod || p.begins(token.FUNC, token.IDENT) || p.begins(token.VAR) ||
		p.begins(token.CONST) || p.begins(token.TYPE) || p.begins(token.PACKAGE) ||
		p.begins(token.IMPORT))
}

func (p *part) isPlainFunction() bool {
	return p.function != nil && p.function.Recv == nil && p.function.Type.TypeParams == nil &&
		p.function.Name.Name != "init"
}

// A lexeme is a token, with the places of the brackets that are open before it.
type lexeme struct {
	kind        token.Token
	offset, end int
	open        []int
	problem     string // what is wrong with it or with a comment before it, or ""
	problemAt   int
}

func (l lexeme) closes() bool {
	return l.kind == token.RPAREN || l.kind == token.RBRACK || l.kind == token.RBRACE
}

// Ends with the token EOF.
func scan(text []byte, visit func(lexeme)) {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	var l lexeme
	complain := func(at token.Position, problem string) { l.problem, l.problemAt = problem, at.Offset }
	tokens.Init(file, text, complain, 0)
	for l.kind != token.EOF {
		l.problem = ""
		place, kind, literal := tokens.Scan()
		l.kind, l.offset = kind, file.Offset(place)
		l.end = l.offset + len(literal)
		if literal == "" {
			l.end += len(kind.String())
		} else if literal[0] == '`' { // without its carriage returns
			l.end = l.offset + 2 + bytes.IndexByte(text[l.offset+1:], '`')
		}
		visit(l)
		if kind == token.LPAREN || kind == token.LBRACK || kind == token.LBRACE {
			l.open = append(l.open, l.offset)
		} else if l.closes() && len(l.open) > 0 {
			l.open = l.open[:len(l.open)-1]
		}
	}
}

// A broken token, a bracket without a partner or an unfinished end, and its place; or "".
func looseEnd(text []byte) (problem string, offset int) {
	last := lexeme{kind: token.SEMICOLON}
	scan(text, func(l lexeme) {
		switch {
		case problem != "":
		case l.problem != "":
			problem, offset = l.problem, l.problemAt
		case l.closes() && len(l.open) == 0:
			problem, offset = "unmatched "+l.kind.String(), l.offset
		case l.kind == token.EOF && len(l.open) > 0:
			problem, offset = "unmatched "+string(text[l.open[0]]), l.open[0]
		case l.kind == token.EOF && last.kind != token.SEMICOLON:
			problem, offset = "nothing follows "+last.kind.String(), last.offset
		}
		last = l
	})
	return problem, offset
}

func split(setup []byte) (parts []*part) {
	current, inHeader := &part{}, false
	scan(setup, func(l lexeme) {
		if len(l.open) > 0 {
			return
		}
		if l.kind != token.EOF && (l.kind != token.SEMICOLON || inHeader) {
			current.tokens = append(current.tokens, l.kind)
			// The semicolons of `if a; b {` end no statement.
			inHeader = l.kind == token.IF || l.kind == token.FOR || l.kind == token.SWITCH ||
				inHeader && l.kind != token.LBRACE
			return
		}
		current.end = l.offset
		if current.end < len(setup) && setup[current.end] == ';' {
			current.end++
		}
		if len(current.tokens) > 0 {
			parts = append(parts, current)
		}
		current = &part{start: current.end}
	})
	return parts
}

func (p *part) findNames(setup []byte) {
	text := string(setup[p.start:p.end])
	if p.isStatement() {
		text = "func _() {" + text + "\n}"
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", header+text, 0)
	if err != nil || len(file.Decls) == 0 {
		return
	}
	for _, name := range file.Unresolved {
		p.uses = append(p.uses, name.Name)
	}
	function, _ := file.Decls[0].(*ast.FuncDecl)
	if p.isStatement() {
		for _, name := range variablesOf(function.Body.List[0]) {
			p.declares = append(p.declares, name.Name)
		}
		return
	}
	p.function = function
	for name := range file.Scope.Objects {
		p.declares = append(p.declares, name)
	}
	if group, _ := file.Decls[0].(*ast.GenDecl); group != nil && group.Tok == token.VAR {
		for _, spec := range group.Specs {
			p.hasValue = p.hasValue || spec.(*ast.ValueSpec).Values != nil
		}
	}
}

func findUsers(parts []*part) {
	owner := map[string]*part{}
	for _, p := range parts {
		for _, name := range p.declares {
			if name != "_" && (owner[name] == nil || !p.isStatement()) {
				owner[name] = p
			}
		}
	}
	for _, p := range parts {
		for _, name := range p.uses {
			if used := owner[name]; used != nil && used != p {
				used.users = append(used.users, p)
			}
		}
	}
}

func (p *part) fitsInFunction() bool { return p.function == nil || p.isPlainFunction() }

// In a function, a name is known only below its declaration.
func (p *part) canMoveWithUsers() bool {
	for _, user := range p.users {
		if user.start < p.start || !user.isLocal && !user.canMoveWithUsers() {
			return false
		}
	}
	return p.fitsInFunction() && !p.begins(token.TYPE)
}

func (p *part) makeLocal() {
	if !p.isLocal && p.fitsInFunction() {
		p.isLocal = true
		for _, user := range p.users {
			if user.start > p.start {
				user.makeLocal()
			}
		}
	}
}

// A declaration stands at package level unless it needs a local variable, or is a variable whose
// value may depend on the statements above it.
func place(parts []*part) {
	findUsers(parts)
	for _, p := range parts {
		if p.isStatement() {
			p.makeLocal()
		}
	}
	afterStatement := false
	for _, p := range parts {
		afterStatement = afterStatement || p.isStatement()
		if afterStatement && p.hasValue && p.canMoveWithUsers() {
			p.makeLocal()
		}
	}
}

// A function that uses the setup's local variables becomes one of them. One that is declared ahead
// can call itself, and is never inlined.
func asClosure(p *part, setup []byte, offset int) edit {
	shift := p.start - len(header) - 1
	name := p.function.Name
	start, end := shift+int(p.function.Pos()), shift+int(name.End())
	signature := setup[end : shift+int(p.function.Type.End())]
	isDeclaredAhead := bytes.Contains(setup[p.start:start], []byte("//go:noinline"))
	blank(setup[p.start:start])
	for _, used := range mentions(p.function) {
		isDeclaredAhead = isDeclaredAhead || used != name && used.Obj == name.Obj
	}
	if isDeclaredAhead {
		return edit{offset + start, offset + end,
			fmt.Sprintf("var %s func%s; %[1]s = func", name.Name, signature)}
	}
	return edit{offset + start, offset + end, name.Name + " := func"}
}

func arrangeSetup(source []byte) []byte {
	copies := copyOfSetup.FindAllSubmatchIndex(source, -1)
	if len(copies) != 3 {
		return source
	}
	copyAt := func(i int) []byte { return source[copies[i][2]:copies[i][3]] }
	imports, outer, inner := copyAt(0), copyAt(1), copyAt(2)
	parts := split(outer)
	for _, p := range parts {
		p.findNames(outer)
	}
	place(parts)
	var edits []edit
	for _, p := range parts {
		if p.isLocal && p.function != nil {
			edits = append(edits, asClosure(p, inner, copies[2][2]))
		}
		if !p.begins(token.IMPORT) {
			blank(imports[p.start:p.end])
		}
		if p.isLocal || p.begins(token.PACKAGE) || p.begins(token.IMPORT) {
			blank(outer[p.start:p.end])
		}
		if !p.isLocal {
			blank(inner[p.start:p.end])
		}
	}
	return apply(source, edits)
}
