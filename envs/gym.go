package envs

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// gym is a Gymnasium environment in a child process. bridge.py describes the messages.
type gym struct {
	child       *child
	spec        Spec
	request     []byte
	observation []float32
}

func openGym(ctx context.Context, name, python string) (Env, error) {
	child, spaces, err := startChild(ctx, python, strings.TrimPrefix(name, gymPrefix))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	observation := make([]float32, binary.LittleEndian.Uint32(spaces))
	bounds := decodeFloats(make([]float32, len(spaces[4:])/4), spaces[4:])
	actionSize := len(bounds) / 2
	return &gym{child: child, observation: observation, spec: Spec{
		Name:             name,
		ObservationNames: numbered("observation", len(observation)),
		ActionNames:      numbered("action", actionSize),
		ActionLow:        bounds[:actionSize:actionSize],
		ActionHigh:       bounds[actionSize:],
	}}, nil
}

func (g *gym) Spec() Spec { return g.spec }

func (g *gym) Reset(seed uint64) ([]float32, error) {
	g.request = binary.LittleEndian.AppendUint64(append(g.request[:0], 'r'), seed)
	reply, err := g.child.call(g.request)
	if err != nil {
		return nil, err
	}
	return decodeFloats(g.observation, reply), nil
}

func (g *gym) Step(action []float32) (Outcome, error) {
	if err := g.spec.CheckSizes(len(g.observation), len(action)); err != nil {
		return Outcome{}, err
	}
	g.request = append(g.request[:0], 's')
	for _, a := range action {
		g.request = binary.LittleEndian.AppendUint32(g.request, math.Float32bits(a))
	}
	reply, err := g.child.call(g.request)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{
		Reward:      math.Float64frombits(binary.LittleEndian.Uint64(reply)),
		Terminated:  reply[8] != 0,
		Truncated:   reply[9] != 0,
		Observation: decodeFloats(g.observation, reply[10:]),
	}, nil
}

func (g *gym) Close() error {
	if err := g.child.close(); err != nil {
		return fmt.Errorf("%s, closing: %w", g.spec.Name, err)
	}
	return nil
}

func decodeFloats(values []float32, data []byte) []float32 {
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return values
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s_%d", prefix, i)
	}
	return names
}
