// Package ope estimates a policy's value from a log alone, by fitted Q evaluation,
// and says whether it beats the policy that made the log.
package ope

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/policy"
)

const (
	// The interval misses on each side 5% of the time. A verdict asks for more, since people act on it.
	intervalLevel = 0.95
	verdictLevel  = 0.99
	// sharedError allows for the bias that all refits have in common, as a share of the values' scale.
	sharedError = 0.02

	leastEpisodes = 20
	mostOutside   = 0.1
	mostUnlogged  = 0.05
	ownHoldout    = 0.1
)

// Options says how to judge.
type Options struct {
	// Gamma is the discount of the values.
	Gamma float64
	// Held is a view of some of the data's episodes, which are kept out of the fits and give the
	// diagnostics. If it is nil, a tenth of the episodes are, unless there are too few.
	Held *datasets.Dataset
	// Threads is the most threads to use; 0 means every core. The result is the same for any number.
	Threads int
}

// Judge evaluates policies on one log. It is for one goroutine.
type Judge struct {
	data    *datasets.Dataset
	options Options
	// footing is kept for the next policy, which is often a checkpoint of the same run.
	footing *footing
}

// footing is what depends on a policy's scalers, but not on its weights.
type footing struct {
	log     *log
	logger  *solution
	support *support
}

// NewJudge refuses data on which no policy can be judged.
func NewJudge(data *datasets.Dataset, options Options) (*Judge, error) {
	switch {
	case data.Source.Ambiguous != nil:
		return nil, fault.Input(data.Source.Ambiguous)
	case !(options.Gamma >= 0 && float32(options.Gamma) < 1):
		return nil, fault.Inputf("gamma is %g, but must be at least 0 and less than 1", options.Gamma)
	case !slices.ContainsFunc(data.Episodes, func(e datasets.Episode) bool { return !e.Midway && data.Usable(e) > 0 }):
		return nil, fault.Inputf("no episode of the data has a true start and a usable transition, so there is nothing to average a value over. " +
			`"sactrain data inspect" shows how it was read`)
	}
	if options.Held == nil && len(data.Episodes) >= leastEpisodes {
		_, options.Held, _ = data.Split(ownHoldout, "episode") // nil if the data cannot spare any
	}
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	return &Judge{data: data, options: options}, nil
}

// CheckColumns refuses a policy whose columns are not the data's.
func CheckColumns(p *policy.Policy, data *datasets.Dataset) error {
	d := p.Description()
	return cmp.Or(checkNames("observation", d.ObservationNames, data.ObservationNames), checkNames("action", d.ActionNames, data.ActionNames))
}

func checkNames(role string, policy, data []string) error {
	if slices.Equal(policy, data) {
		return nil
	}
	return fault.Inputf("the policy's %s is %.300s, but the data's is %.300s. Pick the same columns in the same order with --%[1]s, or rename them",
		role, strings.Join(policy, ", "), strings.Join(data, ", "))
}

// Evaluate estimates the value of a policy's deterministic actions.
func (j *Judge) Evaluate(ctx context.Context, p *policy.Policy) (Result, error) {
	if err := CheckColumns(p, j.data); err != nil {
		return Result{}, err
	}
	f, err := j.footingFor(ctx, p.Description().Spaces)
	if err != nil {
		return Result{}, err
	}
	chosen := f.log.actionsOf(p, "")
	fitted, err := f.log.policyProblem(chosen).solve(ctx, j.options.Threads)
	if err != nil {
		return Result{}, err
	}
	outside := f.support.outside(chosen.now)
	r := f.compare(fitted, f.log.flaggedShare(outside))
	r.Diagnostics = f.diagnose(fitted, chosen, outside)
	if sum := r.High + r.BehaviorHigh + r.Diagnostics.TDError + r.Diagnostics.QError; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return Result{}, fault.Divergedf("the fitted values are not finite. Look for huge observations or rewards with \"sactrain data inspect\"")
	}
	if j.data.LogProbs != nil && p.Stochastic() {
		r.Stochastic, err = f.log.weighByImportance(ctx, p, j.options.Threads)
	}
	return r, err
}

func (j *Judge) footingFor(ctx context.Context, spaces policy.Spaces) (*footing, error) {
	if j.footing != nil && reflect.DeepEqual(j.footing.log.buffer.Spaces(), &spaces) {
		return j.footing, nil
	}
	f := &footing{log: newLog(j.data, j.options.Held, spaces, j.options.Gamma)}
	var err error
	if f.logger, err = f.log.loggerProblem().solve(ctx, j.options.Threads); err != nil {
		return nil, err
	}
	if f.support, err = f.log.fitSupport(ctx); err != nil {
		return nil, err
	}
	j.footing = f
	return f, nil
}

func (f *footing) compare(fitted *solution, outside float64) Result {
	r := Result{
		Value: fitted.value(), Behavior: f.logger.value(), Gamma: f.log.gamma, Starts: len(f.log.starts), Restarts: f.log.restarts,
		Backups: fitted.backups, Outside: outside, Verdict: CannotTell, Reasons: f.doubts(fitted, outside),
	}
	floor := sharedError * fitted.problem.unit
	half := margin(intervalLevel, fitted.starts, fitted) + floor
	r.Low, r.High = r.Value-half, r.Value+half
	half = margin(intervalLevel, f.logger.starts, f.logger)
	r.BehaviorLow, r.BehaviorHigh = r.Behavior-half, r.Behavior+half

	// Both values are of the same starts, so most of the luck in those cancels.
	gains := floats.SubTo(make([]float64, r.Starts), fitted.starts, f.logger.starts)
	gain, needed := r.Value-r.Behavior, margin(verdictLevel, gains, fitted, f.logger)+floor
	switch r.Sound = len(r.Reasons) == 0; {
	case !r.Sound:
	case gain > needed:
		r.Verdict = Better
	case gain < -needed:
		r.Verdict = Worse
	default:
		r.Reasons = []string{fmt.Sprintf("the difference of %.3g is within the margin of error, %.3g", gain, needed)}
	}
	return r
}

// doubts lists what keeps an estimate from being trusted, whatever its interval.
func (f *footing) doubts(fitted *solution, outside float64) []string {
	doubts := []string{}
	add := func(format string, args ...any) { doubts = append(doubts, fmt.Sprintf(format, args...)) }
	if starts := len(f.log.starts); starts < leastEpisodes {
		add("too few episodes: the log has %d from a true start, and a verdict needs %d", starts, leastEpisodes)
	}
	if outside > mostOutside {
		add("the policy acts outside the data's support at %.0f%% of the logged steps, and at most %.0f%% is trusted", 100*outside, 100*mostOutside)
	}
	if share, column := f.log.unloggedShare(); share > mostUnlogged {
		add("episodes are cut off where %q is outside the data's support, and %.0f%% of the horizon lies beyond that", column, 100*share)
	}
	if column := f.log.ignoredColumn(f.log.buffer.Spaces()); column != "" {
		add("%q never varied in training but differs in this log, so the fit cannot see its effect", column)
	}
	if !fitted.converged() {
		add("the fit of the policy's value has not converged after %d backups", fitted.backups)
	}
	if !f.logger.converged() {
		add("the fit of the logging policy's value has not converged after %d backups", f.logger.backups)
	}
	return doubts
}
