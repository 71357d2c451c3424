package format

import (
	"encoding/json"
	"errors"
	"strings"

	"sactrain/datasets/internal/table"
)

var errJSONTooDeep = errors.New("a value " + tooDeep)

// jsonWalker visits the leaves of an object that is known to be valid, without allocating.
type jsonWalker struct {
	rest string
	name []byte
}

// leafVisitor gets a dotted name, and the text of a scalar or a whole array. A null is "".
type leafVisitor func(name []byte, value string) error

func (w *jsonWalker) walk(object string, visit leafVisitor) error {
	w.rest, w.name = object, w.name[:0]
	w.skip()
	return w.object(1, visit)
}

// A table finds these several times faster than the strings package, which builds one at each call.
var (
	isFiller  = [256]bool{' ': true, '\t': true, ',': true, ':': true}
	endsValue = [256]bool{' ': true, '\t': true, ',': true, '}': true}
)

func (w *jsonWalker) skip() {
	for w.rest != "" && isFiller[w.rest[0]] {
		w.rest = w.rest[1:]
	}
}

func (w *jsonWalker) take(length int) (text string) {
	text, w.rest = w.rest[:length], w.rest[length:]
	w.skip()
	return text
}

func (w *jsonWalker) object(depth int, visit leafVisitor) error {
	if depth > table.MaxDepth {
		return errJSONTooDeep
	}
	prefix := len(w.name)
	for w.take(1); w.rest[0] != '}'; {
		w.name = append(w.name[:prefix], w.text()...)
		if err := w.value(depth, visit); err != nil {
			return err
		}
	}
	w.take(1)
	return nil
}

func (w *jsonWalker) value(depth int, visit leafVisitor) error {
	switch w.rest[0] {
	case '{':
		w.name = append(w.name, '.')
		return w.object(depth+1, visit)
	case '"':
		return visit(w.name, w.text())
	case '[':
		length, deepest := arrayLength(w.rest)
		if depth+deepest > table.MaxDepth {
			return errJSONTooDeep
		}
		return visit(w.name, w.take(length))
	}
	length := 0
	for !endsValue[w.rest[length]] {
		length++
	}
	return visit(w.name, strings.TrimPrefix(w.take(length), "null"))
}

func (w *jsonWalker) text() string {
	quoted := w.take(stringLength(w.rest))
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text)
	return text
}

func stringLength(text string) int {
	end := 1
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return end + 1
}

func arrayLength(text string) (length, deepest int) {
	for depth := 0; ; length++ {
		switch text[length] {
		case '"':
			length += stringLength(text[length:]) - 1
		case '[':
			depth++
			deepest = max(deepest, depth)
		case ']':
			if depth--; depth == 0 {
				return length + 1, deepest
			}
		}
	}
}
