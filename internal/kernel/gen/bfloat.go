package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/mmcloughlin/avo/operand"
)

// bfloatTarget is AVX-512 whose products take pairs of bfloat16 in the place of each float.
type bfloatTarget struct{ x86Target }

// Neither avo nor Go's assembler has VDPBF16PS. VPDPWSSD has the same operands,
// so it stands in until registers are allocated, and encodeBFloat then replaces it.
func (bfloatTarget) accumulate(sum, a, b vector) { asm.VPDPWSSD(op(a), op(b), op(sum)) }

var standIn = regexp.MustCompile(`VPDPWSSD +Z(\d+), Z(\d+), Z(\d+)`)

func encodeBFloat(assembly string) string {
	return standIn.ReplaceAllStringFunc(assembly, func(line string) string {
		names := standIn.FindStringSubmatch(line)
		a, b, sum := must(strconv.Atoi(names[1])), must(strconv.Atoi(names[2])), must(strconv.Atoi(names[3]))
		// EVEX.512.F3.0F38.W0 52 /r, in which the high bits of register numbers are inverted.
		p0 := ^sum&8<<4 | ^a&24<<2 | ^sum&16 | 0x02
		p1 := ^b&15<<3 | 0x06
		p2 := 0x40 | ^b&16>>1
		modRM := 0xc0 | sum&7<<3 | a&7
		return fmt.Sprintf("LONG $0x%02x%02x%02x62; WORD $0x%02x52 // vdpbf16ps %%zmm%d,%%zmm%d,%%zmm%d", p2, p1, p0, modRM, a, b, sum)
	})
}

func (m machine) bfloatSet(panels []panel) {
	fmt.Fprintln(m.table, "\nvar avx512BF16 = bfloatSet{")
	m.tiles(panels)
	x86 := m.target.(bfloatTarget)
	round := func(x vector) vector { return m.apply(opAddInteger, x, m.bits(1<<15)) }
	lowered := func(x vector) vector { return x86.emit(asm.VPSRLD, operand.U8(16), op(round(x))) }
	m.mapTwo("pair", func(low, high vector) vector {
		return m.apply(opOr, lowered(low), m.apply(opAnd, round(high), m.bits(0xffff<<16)))
	})
	m.routine("narrow", "func(dst, x []float32)", func() {
		dst, x := m.base("dst"), m.base("x")
		m.over(m.length("x"))(func(i register, tail mask) {
			operands := []operand.Op{op(lowered(m.load(at(x, i), tail)))}
			if tail != nil {
				operands = append(operands, op(tail))
			}
			asm.VPMOVDW(append(operands, operand.Mem{Base: gp(dst), Index: gp(i), Scale: floatBytes / 2})...)
		})
	})
	fmt.Fprintln(m.table, "}")
}
