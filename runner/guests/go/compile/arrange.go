package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"sort"
)

func blank(text []byte) {
	for i := range text {
		if text[i] != '\n' {
			text[i] = ' '
		}
	}
}

// An edit puts text in the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func insertion(place token.Pos, text string) edit {
	return edit{int(place) - 1, int(place) - 1, text}
}

// A line directive after each edit gives what follows its column back.
func apply(source []byte, edits []edit) []byte {
	sort.SliceStable(edits, func(i, j int) bool { return edits[i].start < edits[j].start })
	file := token.NewFileSet().AddFile("", -1, len(source))
	file.SetLinesForContent(source)
	var out bytes.Buffer
	done := 0
	for _, e := range edits {
		after := file.Position(file.Pos(e.end))
		fmt.Fprintf(&out, "%s%s/*line :%d:%d*/", source[done:e.start], e.text, after.Line, after.Column)
		done = e.end
	}
	out.Write(source[done:])
	return out.Bytes()
}

// The variables that a statement declares in its own block.
func variablesOf(statement ast.Stmt) (names []*ast.Ident) {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		for _, target := range statement.Lhs {
			if name, _ := target.(*ast.Ident); name != nil && name.Obj != nil && name.Obj.Decl == statement {
				names = append(names, name)
			}
		}
	case *ast.DeclStmt:
		if group := statement.Decl.(*ast.GenDecl); group.Tok == token.VAR {
			for _, spec := range group.Specs {
				names = append(names, spec.(*ast.ValueSpec).Names...)
			}
		}
	}
	return names
}

// The names in some code, but for those that are only assigned to.
func mentions(code ast.Node) (names []*ast.Ident) {
	assigned := map[ast.Node]bool{}
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				assigned[target] = node.Tok == token.ASSIGN || node.Tok == token.DEFINE
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				assigned[name] = true
			}
		case *ast.Ident:
			if !assigned[node] {
				names = append(names, node)
			}
		}
		return true
	})
	return names
}

// Go refuses a variable that is never read, and would be free to skip the work that sets it.
func keepUnread(unit ast.Node) (edits []edit) {
	isRead := map[*ast.Object]bool{}
	for _, name := range mentions(unit) {
		isRead[name.Obj] = true
	}
	ast.Inspect(unit, func(node ast.Node) bool {
		var statements []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			statements = node.List
		case *ast.CaseClause:
			statements = node.Body
		}
		for _, statement := range statements {
			for _, name := range variablesOf(statement) {
				if name.Name != "_" && !isRead[name.Obj] {
					edits = append(edits, insertion(statement.End(), "; callcost_worker.Keep(&"+name.Name+")"))
				}
			}
		}
		return true
	})
	return edits
}

// A panic in `init` would end the program before it can say where.
func guardInit(file *ast.File) (edits []edit) {
	for _, declaration := range file.Decls {
		function, _ := declaration.(*ast.FuncDecl)
		if function == nil || function.Recv != nil || function.Body == nil {
			continue
		}
		if function.Name.Name == "init" {
			guard := "defer callcost_worker.GuardSetup(nil);"
			edits = append(edits, insertion(function.Body.Lbrace+1, guard))
		}
	}
	return edits
}

// Makes valid Go of a generated unit. All of the user's text keeps its lines and columns, and what
// doesn't parse is left for the compiler to explain.
func arrange(source []byte, unused map[imported]bool, goRoot string) []byte {
	source = arrangeSetup(source)
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil || file.Scope.Lookup(unitFunction) == nil {
		return source
	}
	edits := append(addImports(file, goRoot), silenceImports(file, unused)...)
	edits = append(edits, guardInit(file)...)
	return apply(source, append(edits, keepUnread(file.Scope.Lookup(unitFunction).Decl.(ast.Node))...))
}
