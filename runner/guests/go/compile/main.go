// Go's compile program: makes a package of each unit, and builds one worker of them all.
// Its arguments are GOROOT, the language's version, and the request.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type request struct {
	Builtin bool
	Units   []struct {
		Setup  string
		Params []param
		Calls  []struct {
			Call   string
			Before *string
			Answer int
		}
	}
	Folder string
}

type param struct {
	Name  string
	Value int
}

type object = map[string]interface{}

// Ends the program where the fault is not in the user's text.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func readUnits(asked request) (units []*unit) {
	for index, each := range asked.Units {
		u := &unit{index: index, setup: each.Setup, params: each.Params, unused: map[imported]bool{}}
		for number, call := range each.Calls {
			u.loops = append(u.loops, newLoop(number, call.Call, call.Before, call.Answer))
		}
		units = append(units, u)
	}
	return units
}

// The nearest folder with a go.mod, or "".
func moduleRoot() string {
	folder, _ := os.Getwd()
	if real, err := filepath.EvalSymlinks(folder); err == nil {
		folder = real
	}
	for ; ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil && !info.IsDir() {
			return folder
		} else if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

func (b *build) reply() object {
	reply := object{"start": []string{"$build/worker"}}
	for _, u := range b.units {
		if problem := u.looseEnd(); problem != nil {
			return object{"errors": []object{problem}}
		}
		// What cgo includes may change.
		if strings.Contains(u.setup, `"C"`) {
			reply["reusable"] = false
		}
	}
	errors := b.alone()
	// The project is built only for calls that don't compile without it.
	if root := moduleRoot(); errors != nil && root != "" && !b.Builtin {
		errors = b.inModule(root, errors)
		reply["reusable"], reply["root"] = false, root
	}
	if errors != nil {
		return object{"errors": errors}
	}
	b.writeLayout()
	var units []object
	for _, u := range b.units {
		units = append(units, u.reply())
	}
	reply["units"] = units
	return reply
}

func main() {
	b := build{goRoot: os.Args[1], language: os.Args[2], folder: filepath.Dir(os.Args[3])}
	text, err := os.ReadFile(os.Args[3])
	check(err)
	check(json.Unmarshal(text, &b.request))
	b.units = readUnits(b.request)
	text, err = json.Marshal(b.reply())
	check(err)
	b.write("reply.json", string(text))
}
