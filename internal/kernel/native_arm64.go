package kernel

var bfloat *bfloatSet

// Every arm64 CPU has NEON.
func native() []*instructionSet { return []*instructionSet{&neon} }
