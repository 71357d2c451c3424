package envs

import "strings"

// referenceReturns are D4RL's returns of a random and of an expert policy (Fu et al. 2020).
var referenceReturns = map[string]struct{ random, expert float64 }{
	"gym:Ant":         {-325.6, 3879.7},
	"gym:HalfCheetah": {-280.178953, 12135.0},
	"gym:Hopper":      {-20.272305, 3234.3},
	"gym:Walker2d":    {1.629008, 4592.3},
}

// Normalize puts a mean return on D4RL's scale, where a random policy scores 0 and an expert 100.
// envName is as given to Open. ok is false for an environment without reference returns.
func Normalize(envName string, meanReturn float64) (score float64, ok bool) {
	task, _, _ := strings.Cut(envName, "-v")
	reference, ok := referenceReturns[task]
	if !ok {
		return 0, false
	}
	return 100 * (meanReturn - reference.random) / (reference.expert - reference.random), true
}
