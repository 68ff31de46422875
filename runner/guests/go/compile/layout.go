package main

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"strings"
)

// The runtime exports nothing about its timers, and moves their fields from release to release. So
// the worker gets their layout from its own debug information, as lines of a name and a number:
// the addresses of variables, the sizes of types, and the offsets of their fields.
func (b *build) writeLayout() {
	file, err := elf.Open(filepath.Join(b.folder, "worker"))
	check(err)
	defer file.Close()
	data, err := file.DWARF()
	check(err)
	var layout strings.Builder
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		check(err)
		if entry == nil {
			break
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		switch name {
		case "runtime":
			continue // into the compilation unit
		case "runtime.allp", "runtime.scavenger", "runtime.MemProfileRate":
			location := entry.Val(dwarf.AttrLocation).([]byte) // DW_OP_addr and an address
			fmt.Fprintln(&layout, name, file.ByteOrder.Uint64(location[1:]))
		case "runtime.p", "runtime.timers", "runtime.timerWhen", "runtime.timer", "runtime.scavengerState":
			described, err := data.Type(entry.Offset)
			check(err)
			if structure, isStruct := described.(*dwarf.StructType); isStruct {
				fmt.Fprintln(&layout, name, structure.Size())
				for _, field := range structure.Field {
					fmt.Fprintln(&layout, name+"."+field.Name, field.ByteOffset)
				}
			}
		}
		entries.SkipChildren()
	}
	b.write("worker.layout", layout.String())
}
