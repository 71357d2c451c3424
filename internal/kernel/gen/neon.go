package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neonTarget is arm64 with four lanes. It has no masks, so a tail goes one lane at a time.
type neonTarget struct {
	text, stubs strings.Builder
	signature   *gotypes.Signature
	code        listing
}

// oneLane is NEON's only mask.
type oneLane struct{}

// scratch is a general register that holds nothing between two calls of the target.
const scratch = "R26"

func (n *neonTarget) begin(name, signature string) {
	n.signature, n.code = must(gotypes.ParseSignature(signature)), listing{}
	fmt.Fprintf(&n.stubs, "\nfunc %s%s\n", name, n.signature)
	fmt.Fprintf(&n.text, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, n.signature.Bytes())
}

func (n *neonTarget) finish() {
	n.code.add("RET")
	n.text.WriteString(n.code.String())
}

func (n *neonTarget) param(name string) gotypes.Component { return n.signature.Params().Lookup(name) }

func (n *neonTarget) word(c gotypes.Component) register {
	r := n.code.general()
	n.code.add("MOVD %s, R%d", slot(c).Asm(), r)
	return r
}

func (n *neonTarget) integer(name string) register { return n.word(n.param(name)) }
func (n *neonTarget) base(name string) register    { return n.word(n.param(name).Base()) }
func (n *neonTarget) length(name string) register  { return n.word(n.param(name).Len()) }
func (n *neonTarget) scalar(name string) vector    { return n.spread(slot(n.param(name)).Asm()) }
func (n *neonTarget) bits(value uint32) vector     { return n.spread(fmt.Sprintf("$%#x", value)) }

func (n *neonTarget) spread(source string) vector {
	v := n.code.vector()
	n.code.add("MOVW %s, %s", source, scratch)
	n.code.add("VDUP %s, V%d.S4", scratch, v)
	return v
}

func (n *neonTarget) counter() register {
	r := n.code.general()
	n.code.add("MOVD ZR, R%d", r)
	return r
}

func (n *neonTarget) count(r register, name string) { n.code.add("ADD R%d, R%d", n.integer(name), r) }

func (n *neonTarget) advance(pointer register, floats any) {
	if count, ok := floats.(int); ok {
		n.code.add("ADD $%d, R%d", count*floatBytes, pointer)
	} else {
		n.code.add("ADD R%d<<2, R%d", floats, pointer)
	}
}

func (n *neonTarget) rowPointer(list register, i int, matrix, stride string) register {
	row := n.integer(stride)
	n.code.add("MOVW %d(R%d), %s", i*floatBytes, list, scratch)
	n.code.add("MUL %s, R%d", scratch, row)
	pointer := n.base(matrix)
	n.advance(pointer, row)
	return pointer
}

func (n *neonTarget) repeat(left register, step any, body func()) {
	n.code.loop(func(again string) {
		body()
		if _, ok := step.(int); ok {
			n.code.add("SUBS $%d, R%d", step, left)
		} else {
			n.code.add("SUBS R%d, R%d", step, left)
		}
		n.code.add("BGT %s", again)
	})
}

func (n *neonTarget) unlessZero(r register, body func()) {
	skip := string(newLabel("skip"))
	n.code.add("CBZ R%d, %s", r, skip)
	body()
	n.code.add("%s:", skip)
}

func (n *neonTarget) over(count register) func(func(register, mask)) {
	return func(body func(register, mask)) {
		i := n.counter()
		part := func(bits, step int, only mask) {
			left := n.code.general()
			n.code.add("AND $%d, R%d, R%d", bits, count, left)
			n.unlessZero(left, func() {
				n.repeat(left, step, func() {
					body(i, only)
					n.code.add("ADD $%d, R%d", step, i)
				})
			})
		}
		part(^3, 4, nil)
		part(3, 1, oneLane{})
	}
}

func (*neonTarget) lastLanes(register, int) mask { return oneLane{} }

// move emits a load or a store. format orders its two operands, the place and the vector.
func (n *neonTarget) move(format string, a address, v vector, only mask) {
	size := map[bool]string{true: "Q", false: "S"}[only == nil]
	if a.index == nil {
		n.code.add("FMOV"+size+" "+fmt.Sprintf(format, fmt.Sprint(a.offset*floatBytes, "(R%[1]d)"), "F%[2]d"), a.base, v)
		return
	}
	n.code.add("ADD R%d<<2, R%d, %s", a.index, a.base, scratch)
	n.code.add("FMOV"+size+" "+fmt.Sprintf(format, fmt.Sprint(a.offset*floatBytes, "(", scratch, ")"), "F%d"), v)
}

func (n *neonTarget) load(from address, only mask) vector {
	v := n.code.vector()
	n.move("%s, %s", from, v, only)
	return v
}

func (n *neonTarget) store(v vector, to address, only mask) { n.move("%[2]s, %[1]s", to, v, only) }
func (n *neonTarget) storeFirst(v vector, to address)       { n.store(v, to, oneLane{}) }

func (n *neonTarget) broadcast(from address) vector {
	v := n.code.vector()
	if from.index == nil {
		n.code.add("VLD1R (R%d), [V%d.S4]", from.base, v)
		return v
	}
	n.code.add("ADD R%d<<2, R%d, %s", from.index, from.base, scratch)
	n.code.add("VLD1R (%s), [V%d.S4]", scratch, v)
	return v
}

// encoded is an instruction that Go's assembler lacks: its GNU form, and its word with no registers.
type encoded struct {
	form string
	word uint32
}

func lanewise(name string, word uint32) encoded {
	return encoded{name + " v%d.4s, v%d.4s, v%d.4s", word}
}

var (
	neonOperations = map[operation]encoded{
		opAdd: lanewise("fadd", 0x4e20d400), opSub: lanewise("fsub", 0x4ea0d400),
		opMul: lanewise("fmul", 0x6e20dc00), opDiv: lanewise("fdiv", 0x6e20fc00),
		opAtLeast: lanewise("fmax", 0x4e20f400), opAtMost: lanewise("fmin", 0x4ea0f400),
		opAddInteger: lanewise("add", 0x4ea08400), opSubInteger: lanewise("sub", 0x6ea08400),
		opAnd: {"and v%d.16b, v%d.16b, v%d.16b", 0x4e201c00}, opOr: {"orr v%d.16b, v%d.16b, v%d.16b", 0x4ea01c00},
		opSqrt: {"fsqrt v%d.4s, v%d.4s", 0x6ea1f800}, opToFloat: {"scvtf v%d.4s, v%d.4s", 0x4e21d800},
		opShiftLeft:  {"shl v%d.4s, v%d.4s, #23", 0x4f005400 | (32+mantissaBits)<<16},
		opShiftRight: {"sshr v%d.4s, v%d.4s, #23", 0x4f000400 | (64-mantissaBits)<<16},
	}
	compareGreater = lanewise("fcmgt", 0x6ea0e400)
	addPairs       = lanewise("faddp", 0x6e20d400)
)

// encode emits an instruction on its destination and then its sources.
func (n *neonTarget) encode(e encoded, operands ...any) {
	n.code.addFunc(operands, func(numbers []any) string {
		word := e.word
		for i, number := range numbers {
			word |= uint32(number.(int)) << []int{0, 5, 16}[i]
		}
		return fmt.Sprintf("WORD $%#08x // %s", word, fmt.Sprintf(e.form, numbers...))
	})
}

func (n *neonTarget) apply(o operation, operands ...vector) vector {
	v := n.code.vector()
	switch {
	case o == opCopy:
		n.code.add("VMOV V%d.B16, V%d.B16", operands[0], v)
	case len(operands) == 1:
		n.encode(neonOperations[o], v, operands[0])
	default:
		n.encode(neonOperations[o], v, operands[0], operands[1])
	}
	return v
}

func (n *neonTarget) accumulate(sum, a, b vector) {
	n.code.add("VFMLA V%d.S4, V%d.S4, V%d.S4", a, b, sum)
}

func (n *neonTarget) keep(v vector, only mask) {
	if only != nil {
		n.code.add("FMOVS F%d, F%d", v, v) // a scalar write clears the other lanes
	}
}

func (n *neonTarget) gate(v, by, zero vector) {
	n.encode(compareGreater, by, by, zero)
	n.encode(neonOperations[opAnd], v, v, by)
}

func (n *neonTarget) total(v vector) vector {
	sum := n.code.vector()
	n.encode(addPairs, sum, v, v)
	n.encode(addPairs, sum, sum, sum)
	return sum
}
