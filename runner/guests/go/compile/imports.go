package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
)

// What an import path has beside its package's name, as in go-cmp, yaml.v3 and rand/v2.
var aroundName = regexp.MustCompile(`^.*/(?:go-)?|(?:-go|\.go|\.v\d+)$`)
var majorVersion = regexp.MustCompile(`/v\d+$`)

func nameOf(importPath string) string {
	return aroundName.ReplaceAllString(majorVersion.ReplaceAllString(importPath, ""), "")
}

// For each `name.Member` whose name nothing declares or imports, the members.
func freeSelectors(file *ast.File) map[string][]string {
	members := map[string][]string{}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, _ := node.(*ast.SelectorExpr); selector != nil {
			if name, _ := selector.X.(*ast.Ident); name != nil && name.Obj == nil {
				members[name.Name] = append(members[name.Name], selector.Sel.Name)
			}
		}
		return true
	})
	for _, spec := range file.Imports {
		if spec.Name != nil {
			delete(members, spec.Name.Name)
		} else {
			delete(members, nameOf(strings.Trim(spec.Path.Value, "\"`")))
		}
	}
	return members
}

// The folders of the standard library by the name of their packages, the more usual one first.
func standardPackages(sources string) map[string][]string {
	packages := map[string][]string{}
	fs.WalkDir(os.DirFS(sources), ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		switch path.Base(folder) {
		case "cmd", "internal", "testdata", "vendor":
			return fs.SkipDir
		}
		name := nameOf(folder)
		if strings.HasPrefix(folder, "text/") { // and not html/template or go/scanner
			packages[name] = append([]string{folder}, packages[name]...)
		} else {
			packages[name] = append(packages[name], folder)
		}
		return nil
	})
	return packages
}

func goFiles(folder string) (files []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

func countDeclared(files, members []string) (count int) {
	declares := map[string]bool{}
	for _, name := range files {
		if file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0); err == nil {
			for member := range file.Scope.Objects {
				declares[member] = true
			}
		}
	}
	for _, member := range members {
		if declares[member] {
			count++
		}
	}
	return count
}

// Of several packages with one name, the first that has the most of these members.
func choosePackage(sources string, candidates, members []string) (best string) {
	most := -1
	for _, candidate := range candidates {
		files := goFiles(filepath.Join(sources, candidate))
		if len(files) > 0 && len(candidates) == 1 {
			return candidate
		}
		if count := countDeclared(files, members); len(files) > 0 && count > most {
			best, most = candidate, count
		}
	}
	return best
}

var packages map[string][]string // the standard ones, once they are needed

// Imports the standard packages that the code names.
func addImports(file *ast.File, goRoot string) []edit {
	sources := filepath.Join(goRoot, "src")
	if packages == nil {
		packages = standardPackages(sources)
	}
	var found []string
	for name, members := range freeSelectors(file) {
		if chosen := choosePackage(sources, packages[name], members); chosen != "" {
			found = append(found, fmt.Sprintf("; import %q", chosen))
		}
	}
	sort.Strings(found)
	return []edit{insertion(file.Name.End(), strings.Join(found, ""))}
}

// The path has its quotes; the name is "" for the package's usual one.
type imported struct{ path, name string }

// Go refuses an import that is repeated or not used, unless its name is `_`.
func silenceImports(file *ast.File, unused map[imported]bool) (edits []edit) {
	specs := make([]imported, len(file.Imports))
	names := map[string]int{}
	firstAt := map[imported]int{}
	for i, spec := range file.Imports {
		specs[i].path = strings.ReplaceAll(spec.Path.Value, "`", `"`)
		if spec.Name != nil && spec.Name.Name != nameOf(strings.Trim(specs[i].path, `"`)) {
			specs[i].name = spec.Name.Name
		}
		if _, isKnown := firstAt[specs[i]]; !isKnown {
			firstAt[specs[i]] = i
			names[specs[i].path]++
		}
	}
	for i, spec := range file.Imports {
		isSilent := firstAt[specs[i]] != i || unused[specs[i]]
		for other := range unused { // the compiler may give a package's own name
			isSilent = isSilent || other.path == specs[i].path && names[other.path] == 1
		}
		if isSilent && specs[i].path != `"C"` {
			edits = append(edits, edit{int(spec.Pos()) - 1, int(spec.Path.Pos()) - 1, " _ "})
		}
	}
	return edits
}
