package ope

import (
	"math"
	"slices"

	"sactrain/nets"
)

// problem is a Bellman equation over the log's transitions: f(x) = reward + discount·f(x′).
type problem struct {
	log                *log
	rewards, discounts []float32
	// weights says how often to draw each transition, or is nil for evenly. They do not depend
	// on what follows x, so they choose where the fit is good and do not move its fixed point.
	weights []float32
	// inputs gives x and x′.
	inputs func(b *batch) (x, next nets.Node)
	// value is the estimate for an episode that starts at the batch's observation, given the fitted f.
	value func(b *batch, f function) nets.Node

	// horizon is the number of backups that shrink an error by a factor of e, and updates the network's steps over them.
	horizon float64
	updates int
	// f is typically within a unit of offset. No return is outside lowest to highest.
	offset, unit    float64
	lowest, highest float64
	// spike is the furthest that one reward lies from the usual one. Sums of rewards leave it 0.
	spike float64
}

// function applies a fitted network, in logged reward units.
type function func(x nets.Node) nets.Node

// policyProblem is Q(s, a) = r + γ(1−d)·Q(s′, π(s′)).
func (l *log) policyProblem(chosen actions) *problem {
	p := &problem{log: l, rewards: l.rewards, discounts: l.discounts, weights: l.emphasis(chosen.now)}
	p.inputs = func(b *batch) (x, next nets.Node) {
		return nets.Concat(b.observation, b.column(l.actions)), nets.Concat(b.next, b.column(chosen.next))
	}
	p.value = func(b *batch, f function) nets.Node {
		return f(nets.Concat(b.observation, b.column(chosen.now)))
	}
	p.fitScale()
	usual := p.offset * (1 - l.gamma)
	p.spike = max(float64(slices.Max(l.rewards))-usual, usual-float64(slices.Min(l.rewards)))
	// The policy may never reach the terminals that shorten the log's horizon.
	p.horizon = 1 / (1 - l.gamma)
	p.updates = roundUpdates(max(l.len()/16, int(30*min(p.horizon, longestHorizon))))
	return p
}

// emphasis favours the transitions that the value rests on: those whose action is near the policy's, and early ones.
func (l *log) emphasis(chosen []float32) []float32 {
	weights := l.squaredDistances(chosen)
	for i, squared := range weights {
		weights[i] = 1 / (1 + 4*squared)
	}
	for _, r := range l.starts {
		// An episode's first steps together weigh about as much as an average episode.
		early := float64(l.len()) / float64(len(l.starts)) * (1 - l.gamma)
		for i := r.first; i < r.end && early > 0.01; i, early = i+1, early*l.gamma {
			weights[i] *= float32(1 + early)
		}
	}
	return weights
}

// squaredDistances is, for each transition, the mean square of a standardised action's difference from the logged one.
func (l *log) squaredDistances(chosen []float32) []float32 {
	squares, free := make([]float32, l.len()), l.freeActions()
	for i, a := range l.actions {
		squares[i/free] += (a - chosen[i]) * (a - chosen[i]) / float32(free)
	}
	return squares
}

// loggerProblem is V(s) = the discounted rewards logged from s on + γⁿ·V(where the log stops, n steps later).
// The last term puts an episode that timed out on the footing of a bootstrapped value.
func (l *log) loggerProblem() *problem {
	p := &problem{log: l, rewards: make([]float32, l.len()), discounts: make([]float32, l.len())}
	last := make([]int, l.len())
	for _, r := range l.runs {
		sum, discount := 0.0, 1.0
		for i := r.end - 1; i >= r.first; i-- {
			sum, discount = float64(l.rewards[i])+float64(l.discounts[i])*sum, discount*float64(l.discounts[i])
			if discount < 1e-12 {
				discount = 0 // denormals are slow
			}
			p.rewards[i], p.discounts[i], last[i] = float32(sum), float32(discount), r.end-1
		}
	}
	p.inputs = func(b *batch) (x, next nets.Node) {
		_, end := b.windows(func(transition int) int { return last[transition] })
		return b.observation, end
	}
	p.value = func(b *batch, f function) nets.Node {
		_, end := p.inputs(b)
		return p.backup(b, f(end))
	}
	p.fitScale()
	p.updates = roundUpdates(l.len() / 100)
	return p
}

func roundUpdates(wanted int) int { return min(max(wanted, 200), 6000) }

// backup is reward + discount·next.
func (p *problem) backup(b *batch, next nets.Node) nets.Node {
	return nets.Add(b.column(p.rewards), nets.Mul(b.column(p.discounts), nets.Clamp(next, p.lowest, p.highest)))
}

// sides has a column for each side of the equation.
func (p *problem) sides(b *batch, f function) nets.Node {
	x, next := p.inputs(b)
	return nets.Concat(f(x), p.backup(b, f(next)))
}

// fitScale centres the network on the one constant whose Bellman errors average zero, and sizes it by those errors.
func (p *problem) fitScale() {
	var rewards, leak, spread float64
	for i, reward := range p.rewards {
		rewards, leak = rewards+float64(reward), leak+1-float64(p.discounts[i])
	}
	p.offset, p.horizon = rewards/leak, float64(len(p.rewards))/leak
	for i, reward := range p.rewards {
		spread += math.Abs(float64(reward) - (1-float64(p.discounts[i]))*p.offset)
	}
	p.unit = max(spread/leak, 1e-3*math.Abs(p.offset), 1e-20)

	p.lowest, p.highest = math.Inf(1), math.Inf(-1)
	for i, reward := range p.log.rewards {
		forever := float64(reward) / (1 - float64(p.log.discounts[i]))
		p.lowest, p.highest = min(p.lowest, forever), max(p.highest, forever)
	}
}

func (p *problem) roundBackups() int { return int(min(p.horizon+0.5, longestHorizon)) }
