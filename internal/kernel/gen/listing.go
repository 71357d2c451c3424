package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

// listing is an arm64 function over virtual registers, which avo cannot allocate.
type listing struct {
	lines    []line
	virtuals []*virtual
}

type line struct {
	operands []any
	print    func(numbers []any) string
}

// virtual is a register that is live from line first to line last.
type virtual struct {
	isVector            bool
	first, last, number int
}

// R18 is the platform's, and the ones above R25 are taken too.
var (
	generalRegisters = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25}
	vectorRegisters  = func() (all []int) {
		for number := range 32 {
			all = append(all, number)
		}
		return all
	}()
)

func (l *listing) general() *virtual { return l.newVirtual(false) }
func (l *listing) vector() *virtual  { return l.newVirtual(true) }

func (l *listing) newVirtual(isVector bool) *virtual {
	l.virtuals = append(l.virtuals, &virtual{isVector: isVector, first: len(l.lines), last: len(l.lines)})
	return l.virtuals[len(l.virtuals)-1]
}

// add appends a line in which each virtual register prints as its number.
func (l *listing) add(format string, operands ...any) {
	l.addFunc(operands, func(numbers []any) string { return fmt.Sprintf(format, numbers...) })
}

func (l *listing) addFunc(operands []any, text func(numbers []any) string) {
	for _, operand := range operands {
		if v, ok := operand.(*virtual); ok {
			v.last = len(l.lines)
		}
	}
	l.lines = append(l.lines, line{operands, text})
}

// loop emits a body that branches back to a label. What it takes from outside stays live throughout.
func (l *listing) loop(body func(label string)) {
	label, start := string(newLabel("again")), len(l.lines)
	l.add("%s:", label)
	body(label)
	for _, v := range l.virtuals {
		if v.first < start && v.last >= start {
			v.last = len(l.lines)
		}
	}
}

// allocate gives each virtual register the first real one that is free for all its life.
func (l *listing) allocate() {
	for i, v := range l.virtuals {
		choices := map[bool][]int{false: generalRegisters, true: vectorRegisters}[v.isVector]
		free := slices.IndexFunc(choices, func(number int) bool {
			return !slices.ContainsFunc(l.virtuals[:i], func(other *virtual) bool {
				return other.isVector == v.isVector && other.number == number && other.last >= v.first
			})
		})
		if free < 0 {
			log.Fatal("out of arm64 registers")
		}
		v.number = choices[free]
	}
}

func (l *listing) String() string {
	l.allocate()
	var text strings.Builder
	for _, line := range l.lines {
		numbers := slices.Clone(line.operands)
		for i, operand := range numbers {
			if v, ok := operand.(*virtual); ok {
				numbers[i] = v.number
			}
		}
		printed := line.print(numbers)
		if !strings.HasSuffix(printed, ":") {
			printed = "\t" + printed
		}
		fmt.Fprintln(&text, printed)
	}
	return text.String()
}
