// Package table is what every file format is reduced to: named fields that can be decoded,
// in parallel, straight into the caller's columns.
package table

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Limits on input.
const (
	MaxWidth = 10_000
	MaxDepth = 16
	MaxLine  = 16 << 20
	MaxRows  = 1<<31 - 1
)

// Reasons why a field cannot be read, which several formats share.
const (
	Images = "holds images, and only vectors of numbers are supported. Choose other columns, or extract features first"
	Opaque = "holds %s, not numbers. Choose other columns, or save it as numbers"
)

// Field is a column of scalars, or of vectors of one length. A struct's members are
// fields of their own, named parent.member.
type Field struct {
	Name  string
	Width int
	// Vector is true for a list, even of one value.
	Vector, Integer bool
	// Unusable, if set, completes the sentence `column "x" ...` with why it cannot be read.
	Unusable string
}

// Table is one file, or one episode of a file.
type Table interface {
	Fields() []Field
	Rows() int
	// Tasks returns independent pieces of work that together fill the targets.
	Tasks(targets []Target) []Task
	// Place names a row for a message, as in "line 12".
	Place(row int) string
}

// Task is a piece of work that may run beside others.
type Task func() error

// CellError is a fault in one value. Problem completes the sentence `column "x" ...`.
type CellError struct {
	Row, Field int
	Problem    string
}

func (e *CellError) Error() string { return fmt.Sprintf("row %d %s", e.Row+1, e.Problem) }

// RowPlace is the Place of a format that has no lines.
func RowPlace(row int) string { return fmt.Sprintf("row %d", row+1) }

// Damaged describes a failure to decode a file.
func Damaged(cause any) error {
	return fmt.Errorf("the file is damaged or cut short (%v). Copy or export it again", cause)
}

// Guard runs a task, and reports as damage the panics that decoders raise on bad bytes.
func Guard(task Task) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = Damaged(cause)
		}
	}()
	return task()
}

// Each runs work(0) to work(count-1) on all cores. It returns the error of the lowest
// index that failed, so that a message does not depend on timing.
func Each(count int, work func(i int) error) error {
	errs := make([]error, count)
	var next atomic.Int64
	var failed atomic.Bool
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= count {
					return
				}
				if errs[i] = Guard(func() error { return work(i) }); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
