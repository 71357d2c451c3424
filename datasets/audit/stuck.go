package audit

import (
	"fmt"
	"math"
)

const (
	// stuckSteps is the shortest run of one value that counts as stuck.
	stuckSteps = 50
	// A sensor is lively when this share of its values last for one step only.
	// A set point or a switch is not, and may hold still for any time.
	livelyShare = 0.8
	// A signal has settled if its last change was below this share of its mean change,
	// or in the last digit of a float32.
	settledShare = 1e-3
	lastDigit    = 2e-7
)

// sensor is an observation column, watched for runs of one value.
type sensor struct {
	series
	// A signal may rest on a limit of its range: a closed valve, a clipped speed.
	lowLimit, highLimit float64
	current, longest    run
	runs, briefRuns     int
	totalChange         float64
}

type run struct {
	value, change float64
	steps         int
	from          place
}

func newSensor(name string, distinct []float64) sensor {
	s := sensor{series: newSeries(name, distinct), lowLimit: math.NaN(), highLimit: math.NaN()}
	// An end of the range is a limit only if the signal also comes near it. A dead sensor's 0 is not.
	last := len(distinct) - 1
	if last > 1 && distinct[1]-distinct[0] <= distinct[last]-distinct[1] {
		s.lowLimit = distinct[0]
	}
	if last > 1 && distinct[last]-distinct[last-1] <= distinct[last-1]-distinct[0] {
		s.highLimit = distinct[last]
	}
	return s
}

func (s *sensor) read(value float64, at place) {
	s.add(value, at)
	if value == s.current.value && s.current.steps > 0 {
		s.current.steps++
		return
	}
	change := math.Inf(1)
	if s.current.steps > 0 {
		change = math.Abs(value - s.current.value)
		s.endRun(at.step > 0 && at.step == s.current.steps)
		s.totalChange += change
	}
	s.current = run{value, change, 1, at}
}

// endRun closes the current run. One that only opens an episode is a part at rest until something moves it.
func (s *sensor) endRun(opensEpisode bool) {
	s.runs++
	ended := &s.current
	if ended.steps == 1 {
		s.briefRuns++
	}
	if opensEpisode || ended.steps < stuckSteps || ended.steps <= s.longest.steps {
		return
	}
	settled := ended.change < settledShare*s.totalChange/float64(s.runs) || ended.change < lastDigit*math.Abs(ended.value)
	if !settled && ended.value != s.lowLimit && ended.value != s.highLimit {
		s.longest = *ended
	}
}

func (s *sensor) reportStuck(r *Report) {
	s.endRun(false)
	switch {
	case s.runs == 1 && s.current.steps >= stuckSteps:
		r.add(StuckSensor, s.name, fmt.Sprintf(
			"Column %q is %.6g throughout. Unless it is meant to be constant, check the sensor.", s.name, s.current.value))
	case s.longest.steps > 0 && s.runs >= fewestDistinct && float64(s.briefRuns) >= livelyShare*float64(s.runs):
		r.add(StuckSensor, s.name, fmt.Sprintf(
			"Column %q usually changes at every step, but stays at %.6g for %d steps from %s. "+
				"If the sensor was stuck, blank those values and pass --missing drop.",
			s.name, s.longest.value, s.longest.steps, s.longest.from))
	}
}
