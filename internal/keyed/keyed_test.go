package keyed

import "testing"

// Checkpoints resume to the same bytes only while these values stay fixed.
func TestChildrenAreTheSplitMix64Sequence(t *testing.T) {
	for i, want := range []Key{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := Key(0).At(i); got != want {
			t.Errorf("value %d is %#x, want %#x", i, got, want)
		}
	}
}

func TestRangesAreOpenAtTheirEnds(t *testing.T) {
	if low, high := Key(0).Signed(), (^Key(0)).Signed(); low <= -1 || high >= 1 || low != -high {
		t.Errorf("Signed spans %g to %g", low, high)
	}
	if low, high := Key(0).Below(10), (^Key(0)).Below(10); low != 0 || high != 9 {
		t.Errorf("Below(10) spans %d to %d", low, high)
	}
}
