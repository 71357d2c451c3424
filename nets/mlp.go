package nets

import (
	"fmt"
	"math"
	"slices"

	"sactrain/internal/kernel"
	"sactrain/internal/keyed"
	"sactrain/internal/plan"
	"sactrain/policy"
)

// Architecture describes a multilayer perceptron.
type Architecture struct {
	// Sizes are the widths of the input, each hidden layer and the output.
	Sizes      []int
	Activation policy.Activation
	// LayerNorm standardises each hidden layer before its activation. It has no
	// gain or shift of its own, so the size of the output is bounded by the last layer alone.
	LayerNorm bool
}

// MLP is a multilayer perceptron with a linear last layer.
type MLP struct {
	Architecture
	weights, biases []Variable
}

// NewMLP adds a network, its parameters uniform within ±1/√inputs and drawn from the seed and the name.
func (p *Program) NewMLP(name string, architecture Architecture) *MLP {
	m := &MLP{Architecture: architecture}
	for i, inputs := range architecture.Sizes[:len(architecture.Sizes)-1] {
		outputs := architecture.Sizes[i+1]
		m.weights = append(m.weights, p.NewState(fmt.Sprintf("%s.%d.weight", name, i), inputs, outputs))
		m.biases = append(m.biases, p.NewState(fmt.Sprintf("%s.%d.bias", name, i), 1, outputs))
		for _, v := range []Variable{m.weights[i], m.biases[i]} {
			key, bound := keyed.New(p.seed, v.Name), float32(1/math.Sqrt(float64(inputs)))
			for j := range v.Value.Data {
				v.Value.Data[j] = bound * key.At(j).Signed()
			}
		}
	}
	return m
}

// Clone adds a network that starts equal to m.
func (p *Program) Clone(name string, m *MLP) *MLP {
	clone := p.NewMLP(name, m.Architecture)
	clone.SetLayers(m.Layers())
	return clone
}

// Parameters lists the weights, then the biases.
func (m *MLP) Parameters() []Variable { return slices.Concat(m.weights, m.biases) }

// Layers returns a copy of the parameters.
func (m *MLP) Layers() []policy.Layer {
	layers := make([]policy.Layer, len(m.weights))
	for i := range layers {
		layers[i] = policy.Layer{Weights: slices.Clone(m.weights[i].Value.Data), Bias: slices.Clone(m.biases[i].Value.Data)}
	}
	return layers
}

// SetLayers replaces the parameters with those of a network of the same sizes.
func (m *MLP) SetLayers(layers []policy.Layer) {
	for i, layer := range layers {
		m.weights[i].Set(layer.Weights)
		m.biases[i].Set(layer.Bias)
	}
}

// Apply runs the network on a batch.
func (m *MLP) Apply(x Node) Node {
	last := len(m.weights) - 1
	for i := range last {
		x = m.hidden(i, x)
	}
	return m.layer(last, x, false)
}

func (m *MLP) layer(i int, x Node, relu bool) Node {
	return dense(x, x.Graph.Read(m.weights[i]), x.Graph.Read(m.biases[i]), relu)
}

func (m *MLP) hidden(i int, x Node) Node {
	relu := m.Activation == policy.ReLU
	x = m.layer(i, x, relu && !m.LayerNorm)
	if m.LayerNorm {
		x = layerNorm(x, relu)
	}
	switch m.Activation {
	case policy.Tanh:
		return Tanh(x)
	case policy.ELU:
		return elu(x)
	}
	return x
}

// InputGradient is the gradient of a one-output network by its input. It is built
// from forward ops, so that a loss on it can be differentiated in turn.
func (m *MLP) InputGradient(x Node) Node {
	g, inputs := x.Graph, []Node{x}
	for i := range len(m.weights) - 1 {
		inputs = append(inputs, m.hidden(i, inputs[i]))
	}
	gradient := broadcast(g.Constant(1), withCols(x.Shape, 1))
	for i := len(m.weights) - 1; ; i-- {
		gradient = dense(gradient, plan.Transpose(g.Read(m.weights[i])), nil, false)
		if i == 0 {
			return gradient
		}
		gradient = Mul(gradient, activationSlope(m.Activation, inputs[i]))
		if m.LayerNorm {
			gradient = throughLayerNorm(m.layer(i-1, inputs[i-1], false), gradient)
		}
	}
}

// activationSlope is an activation's derivative, given its result.
func activationSlope(activation policy.Activation, y Node) Node {
	switch activation {
	case policy.Tanh:
		return Affine(Square(y), -1, 1)
	case policy.ELU:
		return Shift(Clamp(y, -1, 0), 1)
	}
	return Positive(y)
}

func throughLayerNorm(x, gradient Node) Node {
	y := layerNorm(x, false)
	deviation := Sqrt(Shift(MeanAcross(Square(Sub(x, MeanAcross(x)))), kernel.NormalizeEpsilon))
	return Div(Sub(Sub(gradient, MeanAcross(gradient)), Mul(y, MeanAcross(Mul(gradient, y)))), deviation)
}
