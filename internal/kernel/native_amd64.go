package kernel

import "golang.org/x/sys/cpu"

var bfloat = func() *bfloatSet {
	if cpu.X86.HasAVX512BF16 && supported[0] == &avx512 {
		return &avx512BF16
	}
	return nil
}()

func native() []*instructionSet {
	var sets []*instructionSet
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2 {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}
