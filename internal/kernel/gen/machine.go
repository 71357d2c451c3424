package main

import (
	"fmt"
	"io"
	"math"
)

const (
	floatBytes = 4
	lineFloats = 64 / floatBytes
)

// Values that only a target can look into.
type (
	vector   any
	register any
	// mask selects some leading lanes of a vector; nil selects them all.
	mask any
)

// address is base + index + offset, counted in floats. index may be nil.
type address struct {
	base, index register
	offset      int
}

func at(base, index register) address { return address{base, index, 0} }

type operation int

// atLeast and atMost pass a NaN in their first operand through. The shifts move by a mantissa's width.
const (
	opAdd operation = iota
	opSub
	opMul
	opDiv
	opAtLeast
	opAtMost
	opAnd
	opOr
	opAddInteger
	opSubInteger
	opCopy
	opSqrt
	opToFloat
	opShiftLeft
	opShiftRight
)

const mantissaBits = 23

// target emits the instructions of one instruction set.
type target interface {
	begin(name, signature string)
	finish()

	// These read arguments: an integer, a slice's start and length, and a float in every lane.
	integer(name string) register
	base(name string) register
	length(name string) register
	scalar(name string) vector

	counter() register
	// count adds an integer argument to r. advance moves a pointer on by a register or an int of floats.
	count(r register, name string)
	advance(pointer register, floats any)
	// rowPointer is the start of row list[i] of a slice argument, for a list of int32.
	rowPointer(list register, i int, matrix, stride string) register
	// repeat emits body, then takes a register or an int off left, and goes round while that is positive.
	repeat(left register, step any, body func())
	unlessZero(r register, body func())
	// over prepares loops over count floats, in which body sees whole vectors and then a masked tail.
	over(count register) (each func(body func(i register, tail mask)))
	// lastLanes masks the last vector of a row of width floats, given how many come before it.
	lastLanes(width register, skipped int) mask

	// load gives zeros outside the mask, and neither it nor store touches memory there.
	load(from address, only mask) vector
	store(v vector, to address, only mask)
	storeFirst(v vector, to address)
	broadcast(from address) vector
	bits(value uint32) vector

	apply(op operation, operands ...vector) vector
	// These change their first operand: sum += a·b, and v = 0 outside the mask or where by ≤ zero.
	accumulate(sum, a, b vector)
	keep(v vector, only mask)
	gate(v, by, zero vector)
	// total puts the sum of v's lanes in every lane.
	total(v vector) vector
}

// machine describes routines for a target, and lists them in a table of Go source.
type machine struct {
	target
	name  string
	lanes int
	table io.Writer
}

func (m machine) routine(field, signature string, body func()) {
	fmt.Fprintf(m.table, "%s: %s,\n", field, field+m.name)
	m.begin(field+m.name, signature)
	body()
	m.finish()
}

func (m machine) constant(value float32) vector { return m.bits(math.Float32bits(value)) }
