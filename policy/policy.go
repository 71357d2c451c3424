// Package policy loads a trained policy and acts with it, in physical units:
//
//	p, err := policy.Load("runs/plant/policy.safetensors")
//	stream := p.NewStream()
//	err = stream.Act(observation, action)
//
// It imports neither Gorgonia nor Arrow.
package policy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"sactrain/internal/kernel"
)

// The log deviation of a tanh-Gaussian head is clamped to this range.
const (
	MinLogStd = -5
	MaxLogStd = 2
)

// Activation is the function that follows each hidden layer.
type Activation string

// The activations.
const (
	ReLU Activation = "relu"
	Tanh Activation = "tanh"
	ELU  Activation = "elu"
)

// Layer is x·Weights + Bias. Weights has a row for each input.
type Layer struct{ Weights, Bias []float32 }

// Description is an actor in full: what training makes, and what inference and export read.
type Description struct {
	Spaces
	Activation Activation `json:"activation"`
	// Gamma is the discount that the policy was trained for.
	Gamma float64 `json:"gamma"`
	// Layers end in the pre-tanh mean of each free action and, for a stochastic policy, then its log deviation.
	Layers []Layer `json:"-"`
}

// Policy is a trained actor. It never changes, and is safe to share between goroutines.
type Policy struct {
	description Description
	weights     []kernel.Matrix
}

// New checks a description and makes it a policy, which keeps its slices.
func New(d Description) (*Policy, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if !slices.Contains([]Activation{ReLU, Tanh, ELU}, d.Activation) {
		return nil, fmt.Errorf("unknown activation %q", d.Activation)
	}
	if !(0 <= d.Gamma && d.Gamma < 1) {
		return nil, fmt.Errorf("gamma %g is not in [0, 1)", d.Gamma)
	}
	p, inputs := &Policy{description: d}, d.InputSize()
	for i, layer := range d.Layers {
		if len(layer.Bias) == 0 || len(layer.Weights) != inputs*len(layer.Bias) {
			return nil, fmt.Errorf("layer %d does not fit its %d inputs", i, inputs)
		}
		if firstNonFinite(layer.Weights) >= 0 || firstNonFinite(layer.Bias) >= 0 {
			return nil, fmt.Errorf("layer %d has a weight that is not finite", i)
		}
		aligned := kernel.NewMatrix(inputs, len(layer.Bias))
		copy(aligned.Data, layer.Weights)
		p.weights, inputs = append(p.weights, aligned), len(layer.Bias)
	}
	if free := d.FreeActions(); len(d.Layers) == 0 || inputs != free && inputs != 2*free {
		return nil, errors.New("the last layer does not fit the actions")
	}
	return p, nil
}

// Description returns the policy's parts. Its slices must not be changed.
func (p *Policy) Description() Description { return p.description }

// Stochastic reports whether the policy has a distribution to sample from, and not only a mean.
func (p *Policy) Stochastic() bool {
	return p.weights[len(p.weights)-1].Cols > p.description.FreeActions()
}

// Outside returns the first column of an observation that is beyond the range seen in training, or −1 if none is.
// There the policy's action is a guess. Columns are judged one by one, so a new mix of familiar values passes.
func (p *Policy) Outside(observation []float32) int {
	d := &p.description
	for j, low := range d.ObservationLow {
		if j >= len(observation) || !(low <= observation[j] && observation[j] <= d.ObservationHigh[j]) {
			return j
		}
	}
	return -1
}

// forward runs the network on the rows of x, with a buffer for each layer's result.
func (p *Policy) forward(x kernel.Matrix, buffers [][]float32, work *kernel.Workspace) kernel.Matrix {
	for i, weights := range p.weights {
		activation := p.description.Activation
		if i == len(p.weights)-1 {
			activation = ""
		}
		y := kernel.View(buffers[i], x.Rows, weights.Cols)
		product := kernel.Product{C: y, A: x, B: weights, Bias: p.description.Layers[i].Bias, ReLU: activation == ReLU, Work: work}
		product.Run()
		switch activation {
		case Tanh:
			kernel.Tanh(y.Data, y.Data)
		case ELU:
			kernel.ELU(y.Data, y.Data)
		}
		x = y
	}
	return x
}

func firstNonFinite(values []float32) int {
	return slices.IndexFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}
