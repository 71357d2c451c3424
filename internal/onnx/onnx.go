// Package onnx writes a policy's deterministic actions as an ONNX model that works in physical units.
package onnx

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"sactrain/policy"
)

const (
	inputName     = "observation"
	outputName    = "action"
	formatVersion = 1
)

var activations = map[policy.Activation]string{policy.ReLU: "Relu", policy.Tanh: "Tanh", policy.ELU: "Elu"}

// Encode returns the model's file. Its input has the rows of a policy.Batch.
func Encode(p *policy.Policy) ([]byte, error) {
	d := p.Description()
	columns := inputColumns(&d.Spaces)
	sample, action := make([]float32, len(columns)), make([]float32, len(d.ActionNames))
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i], sample[i] = c.name, c.sample
	}
	if err := p.NewBatch().Act(sample, action); err != nil {
		return nil, err
	}
	metadata := map[string]any{
		"sactrain_format": formatVersion, "input_names": names, "history": d.History, "past_actions": d.PastActions,
		"observation_names": d.ObservationNames, "observation_low": d.ObservationLow, "observation_high": d.ObservationHigh,
		"action_names": d.ActionNames, "action_low": d.ActionLow, "action_high": d.ActionHigh, "initial_action": d.ActionCenter,
		"sample_input": [][]float32{sample}, "sample_output": [][]float32{action},
	}
	file := model(buildGraph(d, columns))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		value, err := json.Marshal(metadata[key])
		if err != nil {
			return nil, err
		}
		file = file.withMetadata(key, string(value))
	}
	return file, nil
}

// column is one value of the model's input, which the network takes as (x − center)·scale.
type column struct {
	name                  string
	center, scale, sample float32
	// unused is set for a constant action, which has no row in the first layer. If every
	// action is constant, the first stands for the input of 0 that the network still has.
	unused bool
}

func inputColumns(s *policy.Spaces) []column {
	var columns []column
	add := func(name string, age int, c column, low, high float32) {
		if c.name = name; age > 0 {
			c.name = fmt.Sprintf("%s[t-%d]", name, age)
		}
		// Each sample lies at another point of its range, so that columns fed in the wrong order fail the check.
		_, share := math.Modf(float64(1+len(columns)) * math.Phi)
		c.sample = float32((1-share)*float64(low) + share*float64(high))
		columns = append(columns, c)
	}
	for age := s.History - 1; age >= 0; age-- {
		for j, name := range s.ObservationNames {
			add(name, age, column{center: s.ObservationMean[j], scale: s.ObservationScale[j]}, s.ObservationLow[j], s.ObservationHigh[j])
		}
		for j := 0; s.PastActions && j < len(s.ActionNames); j++ {
			c := column{center: s.ActionCenter[j], unused: s.ActionRadius[j] == 0 && (j > 0 || slices.Max(s.ActionRadius) > 0)}
			if s.ActionRadius[j] != 0 {
				c.scale = 1 / s.ActionRadius[j]
			}
			add(s.ActionNames[j], age+1, c, s.ActionLow[j], s.ActionHigh[j])
		}
	}
	return columns
}

// chain is a graph in which each node takes the result of the one before.
type chain struct {
	graph message
	last  string
	count int
}

func (c *chain) name(kind string) string {
	c.count++
	return fmt.Sprint(kind, "_", c.count)
}

func (c *chain) constant(values []float32, dims ...int) string {
	name := c.name("constant")
	c.graph = c.graph.bytes(graphInitializer, tensor(name, values, dims...))
	return name
}

func (c *chain) vector(values []float32) string { return c.constant(values, len(values)) }

func (c *chain) apply(op string, constants ...string) { c.applyAs(c.name(op), op, constants...) }

func (c *chain) applyAs(output, op string, constants ...string) {
	c.graph, c.last = c.graph.bytes(graphNode, node(op, output, append([]string{c.last}, constants...)...)), output
}

func (c *chain) clip(limit float32) {
	c.apply("Clip", c.constant([]float32{-limit}), c.constant([]float32{limit}))
}

func buildGraph(d policy.Description, columns []column) message {
	var centers, scales []float32
	for _, column := range columns {
		centers, scales = append(centers, column.center), append(scales, column.scale)
	}
	c := &chain{last: inputName}
	c.apply("Sub", c.vector(centers))
	c.clip(math.MaxFloat32) // an overflow times a scale of 0 would be NaN
	c.apply("Mul", c.vector(scales))
	c.clip(policy.InputLimit)

	layers := slices.Clone(d.Layers)
	layers[0] = withEveryInput(layers[0], columns)
	layers[len(layers)-1] = withEveryAction(layers[len(layers)-1], d.ActionRadius)
	for i, layer := range layers {
		outputs := len(layer.Bias)
		c.apply("Gemm", c.constant(layer.Weights, len(layer.Weights)/outputs, outputs), c.vector(layer.Bias))
		if i < len(layers)-1 {
			c.apply(activations[d.Activation])
		}
	}
	c.apply("Tanh")
	c.apply("Mul", c.vector(d.ActionRadius))
	c.apply("Add", c.vector(d.ActionCenter))
	c.apply("Max", c.vector(d.ActionLow))
	c.applyAs(outputName, "Min", c.vector(d.ActionHigh))
	return c.graph.text(graphName, "policy").bytes(graphInput, rows(inputName, len(columns))).bytes(graphOutput, rows(outputName, len(d.ActionNames)))
}

// withEveryInput gives the first layer a row of zeros for each unused column.
func withEveryInput(layer policy.Layer, columns []column) policy.Layer {
	width, rest := len(layer.Bias), layer.Weights
	layer.Weights = make([]float32, width*len(columns))
	for i, c := range columns {
		if !c.unused {
			rest = rest[copy(layer.Weights[i*width:][:width], rest):]
		}
	}
	return layer
}

// withEveryAction gives the last layer one output for each action, dropping the log deviations.
func withEveryAction(layer policy.Layer, radii []float32) policy.Layer {
	spread := func(dst, row []float32) []float32 {
		for _, radius := range radii {
			if dst = append(dst, 0); radius != 0 {
				dst[len(dst)-1], row = row[0], row[1:]
			}
		}
		return dst
	}
	whole := policy.Layer{Bias: spread(nil, layer.Bias)}
	for row := range slices.Chunk(layer.Weights, len(layer.Bias)) {
		whole.Weights = spread(whole.Weights, row)
	}
	return whole
}
