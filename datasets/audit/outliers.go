package audit

import (
	"fmt"
	"math"
)

const (
	// An outlier is parted from the usual range by an empty gap of outlierGap times that range.
	outlierGap = 5
	// A column with fewer distinct values is a code or a count, with no usual range.
	fewestDistinct = 20
	// Far values that are commoner than this are a mode of operation, such as "off".
	mostOutliers = 0.05
)

// series summarises one column and counts its outliers.
type series struct {
	name string
	moments
	usualLow, usualHigh float64
	lowFence, highFence float64
	outliers            tally
	firstOutlier        float64
}

// newSeries grows the usual range outward from the middle of the sampled values until it
// meets a wide gap. A long tail thus joins the range, and a code such as -9999 does not.
func newSeries(name string, distinct []float64) series {
	if len(distinct) < fewestDistinct {
		return series{name: name, lowFence: math.Inf(-1), highFence: math.Inf(1)}
	}
	low, high := len(distinct)/10, len(distinct)-1-len(distinct)/10
	for {
		gap := outlierGap * (distinct[high] - distinct[low])
		switch {
		case low > 0 && distinct[low]-distinct[low-1] <= gap:
			low--
		case high < len(distinct)-1 && distinct[high+1]-distinct[high] <= gap:
			high++
		default:
			return series{
				name: name, usualLow: distinct[low], usualHigh: distinct[high],
				lowFence: distinct[low] - gap, highFence: distinct[high] + gap,
			}
		}
	}
}

func (s *series) isOutlier(value float64) bool { return value < s.lowFence || value > s.highFence }

func (s *series) add(value float64, at place) {
	s.moments.add(value)
	if s.isOutlier(value) {
		if s.outliers.add(at); s.outliers.count == 1 {
			s.firstOutlier = value
		}
	}
}

func (s *series) reportOutliers(r *Report) {
	if s.outliers.count == 0 || float64(s.outliers.count) > max(1, mostOutliers*s.count) {
		return
	}
	r.add(Outliers, s.name, fmt.Sprintf(
		"Column %q has %s far outside its usual range of %.4g to %.4g; the first is %.6g, at %s. "+
			"Such values distort scaling. If they are faults, blank them and pass --missing drop.",
		s.name, counted(s.outliers.count, "value"), s.usualLow, s.usualHigh, s.firstOutlier, s.outliers.first))
}
