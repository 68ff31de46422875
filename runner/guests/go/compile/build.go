package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	errorStart  = regexp.MustCompile(`^\S.*:\d+(:\d+)?: |^go: `)
	noise       = regexp.MustCompile(`^# |too many errors|^$`)
	placeInUnit = regexp.MustCompile(`(?:[^\s"'(]*/)?callcost_unit(\d+)\.go:(\d+)(?::(\d+))?`)
	excerptLine = regexp.MustCompile(`(?m)^ *\d+ \|`) // of the C compiler, for cgo
)

type build struct {
	request
	goRoot, language, folder string
	units                    []*unit
	files                    map[string]string // from a generated file's name to its path
}

func (b *build) write(name, text string) {
	path := filepath.Join(b.folder, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

func (b *build) writeSource(name, text string) {
	name = filepath.Join("callcost_build", name)
	b.write(name, text)
	b.files[name] = filepath.Join(b.folder, name)
}

func (b *build) writeSources(module string) {
	b.files = map[string]string{}
	for _, path := range goFiles(b.Folder) {
		text, err := os.ReadFile(path)
		check(err)
		b.writeSource("worker/"+filepath.Base(path), string(text))
	}
	root := module + "/callcost_build"
	imports, entries := "", ""
	for _, u := range b.units {
		name := fmt.Sprint("unit", u.index)
		b.writeSource(name+"/"+u.file(), string(arrange([]byte(u.generate(root)), u.unused, b.goRoot)))
		imports += fmt.Sprintf("import %s %q\n", name, root+"/"+name)
		entries += name + "." + unitFunction + ", "
	}
	b.writeSource("main.go", fmt.Sprintf("package main\nimport %q\n%sfunc main() { worker.Main(%s) }\n",
		root+"/worker", imports, entries))
	overlay, err := json.Marshal(object{"Replace": b.files})
	check(err)
	b.write("overlay.json", string(overlay))
}

// Returns the errors, or nil.
func (b *build) runGo(folder string, arguments ...string) (errors []string) {
	output, err := b.goCommand(folder, arguments...).CombinedOutput()
	if err == nil {
		return nil
	}
	text := strings.ReplaceAll(string(output), b.folder+"/", "")
	isInError := false
	for _, line := range strings.Split(text, "\n") {
		if noise.MatchString(line) {
			isInError = false
		} else if errorStart.MatchString(line) {
			errors, isInError = append(errors, line), true
		} else if isInError {
			errors[len(errors)-1] += "\n" + line
		}
	}
	if errors == nil {
		return []string{strings.TrimSpace(text + "\ngo: " + err.Error())}
	}
	return errors
}

func (b *build) goCommand(folder string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(b.goRoot, "bin", "go"), arguments...)
	command.Dir = folder
	return command
}

// The first place in a unit that an error names; nil where there is none.
func (b *build) locate(message string) (u *unit, line, column int) {
	match := placeInUnit.FindStringSubmatch(message)
	if match == nil {
		return nil, 0, 0
	}
	index, _ := strconv.Atoi(match[1])
	line, _ = strconv.Atoi(match[2])
	column, _ = strconv.Atoi(match[3])
	if index >= len(b.units) {
		return nil, 0, 0
	}
	return b.units[index], line, column
}

func renumberExcerpt(message string, s *span) string {
	return excerptLine.ReplaceAllStringFunc(message, func(margin string) string {
		line, _ := strconv.Atoi(strings.Trim(margin, " |"))
		return fmt.Sprintf("%*d |", len(margin)-len(" |"), line-s.first+1)
	})
}

func (b *build) inUsersTerms(message string) object {
	problem := object{}
	if at := placeInUnit.FindStringIndex(message); at != nil && at[0] == 0 {
		if u, line, column := b.locate(message); u != nil && u.spanAt(line) != nil {
			problem = u.errorAt(u.spanAt(line), line, column)
			message = renumberExcerpt(strings.TrimPrefix(message[at[1]:], ": "), u.spanAt(line))
		}
	}
	problem["message"] = placeInUnit.ReplaceAllStringFunc(message, func(place string) string {
		if u, line, _ := b.locate(place); u != nil && u.spanAt(line) != nil && u.spanAt(line).text != "" {
			return fmt.Sprintf("%s:%d", u.spanAt(line).text, line-u.spanAt(line).first+1)
		}
		return "generated code"
	})
	return problem
}

// Only the compiler knows how many results a call has, and what a package is named. So it is run
// until its errors tell no more of either.
func (b *build) compile(module, folder string, options ...string) (problems []object) {
	arguments := append(append([]string{"build"}, options...), "-buildvcs=false",
		"-ldflags=-compressdwarf=false", "-o", filepath.Join(b.folder, "worker"), "./callcost_build")
	for {
		b.writeSources(module)
		errors := b.runGo(folder, arguments...)
		hasLearned := false
		for _, message := range errors {
			if u, line, _ := b.locate(message); u != nil && u.learn(message, line) {
				hasLearned = true
			}
		}
		if !hasLearned {
			for _, message := range errors {
				problems = append(problems, b.inUsersTerms(message))
			}
			return problems
		}
	}
}

func (b *build) alone() []object {
	b.write("go.mod", "module callcost\ngo "+b.language+"\n")
	if !b.Builtin {
		return b.compile("callcost", b.folder, "-mod=mod")
	}
	// What `startup` starts.
	b.write("callcost_build/empty/empty.go", "package main\nfunc main() {}\n")
	errors := b.runGo(b.folder, "build", "-mod=mod", "-buildvcs=false", "-o", "empty",
		"./callcost_build/empty")
	if errors != nil {
		return []object{{"message": errors[0]}}
	}
	// The package net would otherwise bring cgo, and with it the C library's threads, to every probe.
	return b.compile("callcost", b.folder, "-mod=mod", "-tags=netgo")
}

// The overlay puts the generated packages into the module, without writing a file there.
func (b *build) inModule(root string, without []object) []object {
	var description struct{ Module struct{ Path string } }
	var complaints strings.Builder
	command := b.goCommand(root, "mod", "edit", "-json")
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil || json.Unmarshal(output, &description) != nil || description.Module.Path == "" {
		without[0]["message"] = fmt.Sprintf("%s\nand the project in %s doesn't build:\n%s",
			without[0]["message"], root, complaints.String())
		return without[:1]
	}
	return b.compile(description.Module.Path, root, "-overlay", filepath.Join(b.folder, "overlay.json"))
}
