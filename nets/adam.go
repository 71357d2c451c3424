package nets

import (
	"math"

	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

// Adam is the Adam optimiser for some parameters, with β = (0.9, 0.999) and ε = 1e-8.
type Adam struct {
	// Rate is the learning rate. It may be changed between runs.
	Rate float64

	maxNorm                  float64
	parameters, mean, square []Variable
	low, high                float64
	step, unbias             float32
}

// NewAdam adds an optimiser. Unless maxNorm is 0, it scales the gradient of all
// its parameters together down to that Euclidean norm.
func (p *Program) NewAdam(rate, maxNorm float64, parameters ...Variable) *Adam {
	a := &Adam{Rate: rate, maxNorm: maxNorm, parameters: parameters, low: math.Inf(-1), high: math.Inf(1)}
	for _, v := range parameters {
		a.mean = append(a.mean, p.NewState("adam.mean."+v.Name, v.Shape.Rows, v.Shape.Cols))
		a.square = append(a.square, p.NewState("adam.square."+v.Name, v.Shape.Rows, v.Shape.Cols))
	}
	return a
}

// Within keeps every parameter in [low, high] after each step.
func (a *Adam) Within(low, high float64) *Adam {
	a.low, a.high = low, high
	return a
}

func (a *Adam) prepare(count int) { a.step, a.unbias = kernel.AdamFactors(a.Rate, count) }

func (a *Adam) descend(g *plan.Graph, gradients []Node) {
	scale := g.Constant(1)
	if a.maxNorm > 0 {
		squares := g.Constant(0)
		for _, gradient := range gradients {
			squares = Add(squares, Sum(Square(gradient)))
		}
		scale = Clamp(Div(g.Constant(a.maxNorm), Shift(Sqrt(Shift(squares, 1e-30)), 1e-6)), 0, 1)
	}
	for i, v := range a.parameters {
		mean, square := a.mean[i].Value, a.square[i].Value
		g.Write(v, plan.Op{Name: "adam", Run: func(c *plan.Call) {
			at := c.First * c.Out.Cols
			kernel.Adam(c.Out.Data, mean.Data[at:], square.Data[at:], c.In[0].Data, c.In[1].Data[0], a.step, a.unbias)
			if !math.IsInf(a.low, -1) || !math.IsInf(a.high, 1) {
				for j, w := range c.Out.Data {
					c.Out.Data[j] = min(max(w, float32(a.low)), float32(a.high))
				}
			}
		}}, gradients[i], scale)
	}
}
