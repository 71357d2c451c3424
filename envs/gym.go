package envs

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// largestSpace is the most values in an observation or an action, as for a log.
const largestSpace = 10_000

type caller interface {
	call(request []byte) ([]byte, error)
	close() error
}

// gym is a Gymnasium environment in a child process. bridge.py describes the messages.
type gym struct {
	child       caller
	spec        Spec
	request     []byte
	observation []float32
}

func openGym(ctx context.Context, name, python string) (Env, error) {
	child, spaces, err := startChild(ctx, python, strings.TrimPrefix(name, gymPrefix))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	g, err := newGym(name, spaces, child)
	if err != nil {
		_ = child.close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return g, nil
}

// newGym reads the first reply: the observation's size, then the action's lower and upper bounds.
func newGym(name string, spaces []byte, child caller) (*gym, error) {
	if len(spaces) < 12 || len(spaces)%8 != 4 {
		return nil, errGarbled
	}
	observationSize, actionSize := int(binary.LittleEndian.Uint32(spaces)), len(spaces)/8
	if observationSize == 0 || max(observationSize, actionSize) > largestSpace {
		return nil, inputErrorf("it has %d observations and %d actions, but each must be from 1 to %d. Register it with a wrapper that keeps fewer",
			observationSize, actionSize, largestSpace)
	}
	bounds := decodeFloats(make([]float32, 2*actionSize), spaces[4:])
	return &gym{child: child, observation: make([]float32, observationSize), spec: Spec{
		Name:             name,
		ObservationNames: numbered("observation", observationSize),
		ActionNames:      numbered("action", actionSize),
		ActionLow:        bounds[:actionSize:actionSize],
		ActionHigh:       bounds[actionSize:],
	}}, nil
}

// call returns a reply that holds some leading bytes and then an observation.
func (g *gym) call(leading int) ([]byte, error) {
	reply, err := g.child.call(g.request)
	if err == nil && len(reply) != leading+4*len(g.observation) {
		err = errGarbled
	}
	return reply, err
}

func (g *gym) Spec() Spec { return g.spec }

func (g *gym) Reset(seed uint64) ([]float32, error) {
	g.request = binary.LittleEndian.AppendUint64(append(g.request[:0], 'r'), seed)
	reply, err := g.call(0)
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
	reply, err := g.call(10)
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
