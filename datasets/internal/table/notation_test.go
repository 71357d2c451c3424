package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecimalsRoundAsStrconvDoes(t *testing.T) {
	decimals := rapid.StringMatching(`-?[0-9]{1,10}(\.[0-9]{1,12})?(e-?[0-9])?`)
	rapid.Check(t, func(t *rapid.T) {
		text := decimals.Draw(t, "text")
		want, _ := strconv.ParseFloat(text, 64)
		for notation, written := range map[Notation]string{Point: text, Comma: strings.Replace(text, ".", ",", 1)} {
			if got, err := notation.Parse(written); err != nil || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q is %v (%v), want %v", written, got, err, want)
			}
		}
	})
}

func TestMalformedNumbersAreRefused(t *testing.T) {
	for _, text := range []string{".", "-.", "1.2.3", "1..2", "--1", "1_000", "1,5", "12%"} {
		if got, err := Point.Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
