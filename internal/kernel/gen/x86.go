package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86Target is AVX-512 with 16 lanes and AVX2 with 8. avo allocates its registers.
type x86Target struct{ lanes int }

var (
	asm       = build.NewContext()
	labels    int
	constants = map[uint32]operand.Mem{}
)

// x86Text returns everything emitted so far, as assembly and as Go declarations.
func x86Text() (assembly, stubs string) {
	file := must(asm.Result())
	must(0, pass.Compile.Execute(file))
	_, assembly, _ = strings.Cut(string(must(printer.NewGoAsm(printer.Config{}).Print(file))), "#include \"textflag.h\"\n")
	for _, function := range file.Functions() {
		stubs += "\n" + function.Stub() + "\n"
	}
	return encodeBFloat(assembly), stubs
}

func gp(r register) reg.Register { return r.(reg.Register) }
func op(v any) operand.Op        { return v.(operand.Op) }

func memory(a address) operand.Mem {
	m := operand.Mem{Base: gp(a.base), Disp: a.offset * floatBytes}
	if a.index != nil {
		m = m.Idx(gp(a.index), floatBytes)
	}
	return m
}

func slot(c gotypes.Component) operand.Mem { return must(c.Resolve()).Addr }

func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func (x x86Target) wide() bool { return x.lanes == 16 }

func (x x86Target) vector() reg.VecVirtual {
	if x.wide() {
		return asm.ZMM()
	}
	return asm.YMM()
}

func (x86Target) begin(name, signature string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(signature)
}

func (x86Target) finish() {
	asm.VZEROUPPER()
	asm.RET()
}

func (x86Target) integer(name string) register { return asm.Load(asm.Param(name), asm.GP64()) }
func (x86Target) base(name string) register    { return asm.Load(asm.Param(name).Base(), asm.GP64()) }
func (x86Target) length(name string) register  { return asm.Load(asm.Param(name).Len(), asm.GP64()) }
func (x x86Target) scalar(name string) vector  { return x.spread(slot(asm.Param(name))) }

func (x86Target) counter() register {
	r := asm.GP64()
	asm.XORQ(r, r)
	return r
}

func (x86Target) count(r register, name string) { asm.ADDQ(slot(asm.Param(name)), gp(r)) }

func (x86Target) advance(pointer register, floats any) {
	to := at(pointer, floats)
	if n, ok := floats.(int); ok {
		to = address{pointer, nil, n}
	}
	asm.LEAQ(memory(to), gp(pointer))
}

func (x x86Target) rowPointer(list register, i int, matrix, stride string) register {
	row := asm.GP64()
	asm.MOVLQSX(memory(address{list, nil, i}), row)
	asm.IMULQ(slot(asm.Param(stride)), row)
	asm.LEAQ(memory(at(x.base(matrix), row)), row)
	return row
}

func (x86Target) repeat(left register, step any, body func()) {
	again := newLabel("again")
	asm.Label(string(again))
	body()
	if n, ok := step.(int); ok {
		step = operand.I8(n)
	}
	asm.SUBQ(op(step), gp(left))
	asm.JGT(again)
}

func (x86Target) unlessZero(r register, body func()) {
	skip := newLabel("skip")
	asm.TESTQ(gp(r), gp(r))
	asm.JZ(skip)
	body()
	asm.Label(string(skip))
}

func (x x86Target) over(count register) func(func(register, mask)) {
	whole, rest := asm.GP64(), asm.GP64()
	asm.MOVQ(gp(count), whole)
	asm.ANDQ(operand.I8(-x.lanes), whole)
	asm.MOVQ(gp(count), rest)
	asm.SUBQ(whole, rest)
	tail := x.firstLanes(rest)
	return func(body func(register, mask)) {
		i, again := x.counter(), newLabel("again")
		x.unlessZero(whole, func() {
			asm.Label(string(again))
			body(i, nil)
			asm.ADDQ(operand.I8(x.lanes), gp(i))
			asm.CMPQ(gp(i), whole)
			asm.JLT(again)
		})
		x.unlessZero(rest, func() { body(i, tail) })
	}
}

func (x x86Target) lastLanes(width register, skipped int) mask {
	asm.SUBQ(operand.I32(skipped), gp(width))
	return x.firstLanes(gp(width))
}

func (x x86Target) firstLanes(count reg.Register) mask {
	if x.wide() {
		bits, lanes := asm.GP64(), asm.K()
		asm.MOVQ(operand.I32(-1), bits)
		asm.BZHIQ(count, bits, bits)
		asm.KMOVW(bits.As32(), lanes)
		return lanes
	}
	// Compare the count with the lane numbers, which are the bytes of one word.
	word, numbers, lanes := asm.GP64(), x.vector(), x.vector()
	asm.MOVQ(operand.U64(0x0706050403020100), word)
	asm.VMOVQ(word, numbers.AsX())
	asm.VPMOVZXBD(numbers.AsX(), numbers)
	asm.VMOVQ(count, lanes.AsX())
	asm.VPBROADCASTD(lanes.AsX(), lanes)
	asm.VPCMPGTD(numbers, lanes, lanes)
	return lanes
}

func (x x86Target) load(from address, only mask) vector {
	v := x.vector()
	x.loadInto(v, from, only)
	return v
}

func (x x86Target) loadInto(v vector, from address, only mask) {
	switch {
	case only == nil:
		asm.VMOVUPS(memory(from), op(v))
	case x.wide():
		asm.VMOVUPS_Z(memory(from), op(only), op(v))
	default:
		asm.VMASKMOVPS(memory(from), op(only), op(v))
	}
}

func (x x86Target) store(v vector, to address, only mask) {
	switch {
	case only == nil:
		asm.VMOVUPS(op(v), memory(to))
	case x.wide():
		asm.VMOVUPS(op(v), op(only), memory(to))
	default:
		asm.VMASKMOVPS(op(v), op(only), memory(to))
	}
}

func (x86Target) storeFirst(v vector, to address) { asm.VMOVSS(v.(reg.VecVirtual).AsX(), memory(to)) }

func (x x86Target) broadcast(from address) vector { return x.spread(memory(from)) }

func (x x86Target) bits(value uint32) vector {
	if _, ok := constants[value]; !ok {
		constants[value] = asm.ConstData(fmt.Sprintf("bits%08x", value), operand.U32(value))
	}
	return x.spread(constants[value])
}

func (x x86Target) spread(from operand.Mem) vector {
	v := x.vector()
	asm.VBROADCASTSS(from, v)
	return v
}

var x86Operations = map[operation]func(...operand.Op){
	opAdd: asm.VADDPS, opSub: asm.VSUBPS, opMul: asm.VMULPS, opDiv: asm.VDIVPS, opAtLeast: asm.VMAXPS, opAtMost: asm.VMINPS,
	opAnd: asm.VANDPS, opOr: asm.VORPS, opAddInteger: asm.VPADDD, opSubInteger: asm.VPSUBD,
	opCopy: asm.VMOVAPS, opSqrt: asm.VSQRTPS, opToFloat: asm.VCVTDQ2PS, opShiftLeft: asm.VPSLLD, opShiftRight: asm.VPSRAD,
}

func (x x86Target) apply(o operation, operands ...vector) vector {
	first, last := op(operands[0]), op(operands[len(operands)-1])
	switch {
	case o == opShiftLeft || o == opShiftRight:
		return x.emit(x86Operations[o], operand.U8(mantissaBits), first)
	case o == opAtLeast || o == opAtMost: // a NaN gives the operand that Go writes first
		return x.emit(x86Operations[o], first, last)
	case len(operands) == 1:
		return x.emit(x86Operations[o], first)
	}
	return x.emit(x86Operations[o], last, first)
}

func (x x86Target) emit(instruction func(...operand.Op), operands ...operand.Op) operand.Op {
	v := x.vector()
	instruction(append(operands, v)...)
	return v
}

func (x86Target) accumulate(sum, a, b vector) { asm.VFMADD231PS(op(a), op(b), op(sum)) }

func (x x86Target) keep(v vector, only mask) {
	switch {
	case only == nil:
	case x.wide():
		asm.VMOVUPS_Z(op(v), op(only), op(v))
	default:
		asm.VANDPS(op(only), op(v), op(v))
	}
}

func (x x86Target) gate(v, by, zero vector) {
	const greater = operand.U8(0x1e)
	open := op(by)
	if x.wide() {
		open = asm.K()
	}
	asm.VCMPPS(greater, op(zero), op(by), open)
	x.keep(v, open)
}

func (x x86Target) total(v vector) vector {
	const swapHalves, swapNeighbours = operand.U8(0x4e), operand.U8(0xb1)
	if x.wide() {
		v = x.apply(opAdd, v, x.emit(asm.VSHUFF32X4, swapHalves, op(v), op(v)))
		v = x.apply(opAdd, v, x.emit(asm.VSHUFF32X4, swapNeighbours, op(v), op(v)))
	} else {
		other := x.vector()
		asm.VPERM2F128(operand.U8(1), op(v), op(v), other)
		v = x.apply(opAdd, v, other)
	}
	v = x.apply(opAdd, v, x.emit(asm.VPERMILPS, swapHalves, op(v)))
	return x.apply(opAdd, v, x.emit(asm.VPERMILPS, swapNeighbours, op(v)))
}
