package stats

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

func TestAgreesWithRliableAndScipy(t *testing.T) {
	contents, err := os.ReadFile("testdata/example.json")
	if err != nil {
		t.Fatal(err)
	}
	var example struct {
		Strata    Strata
		Mean, IQM Estimate
	}
	if err := json.Unmarshal(contents, &example); err != nil {
		t.Fatal(err)
	}
	for name, pair := range map[string][2]Estimate{
		"mean": {Bootstrap(example.Strata, Mean), example.Mean},
		"IQM":  {Bootstrap(example.Strata, InterquartileMean), example.IQM},
	} {
		got, want := pair[0], pair[1]
		// With 10,000 resamples an end has a standard error of about 0.7% of the width. A 90% interval would be 8% off.
		tolerance := 0.025 * (*want.High - *want.Low)
		t.Logf("%s: %v [%v, %v]", name, got.Value, *got.Low, *got.High)
		if math.Abs(got.Value-want.Value) > 1e-12 || math.Abs(*got.Low-*want.Low) > tolerance || math.Abs(*got.High-*want.High) > tolerance {
			t.Errorf("%s: want %v [%v, %v]", name, want.Value, *want.Low, *want.High)
		}
	}
}

func TestOneRunGivesNoInterval(t *testing.T) {
	if got := Bootstrap(Strata{{1, 2, 3}, {10}}, Mean); got.Value != 6 || got.Low != nil || got.High != nil {
		t.Errorf("got %+v, want 6 with no interval", got)
	}
}
