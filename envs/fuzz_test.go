package envs

import (
	"bufio"
	"bytes"
	"testing"
)

// recorded answers every request from a stream of replies.
type recorded struct{ child }

func (r *recorded) call([]byte) ([]byte, error) {
	_, err := r.receive(func() error { return nil })
	return r.reply, err
}

func (*recorded) close() error { return nil }

func FuzzBridgeReplies(f *testing.F) {
	const (
		spaces = "o\x0c\x00\x00\x00" + "\x01\x00\x00\x00" + "\x00\x00\x80\xbf\x00\x00\x80\x3f"
		reset  = "o\x04\x00\x00\x00" + "\x00\x00\x80\x3f"
		step   = "o\x0e\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\xf0\x3f\x01\x00" + "\x00\x00\x00\x40"
	)
	for _, seed := range []string{spaces + reset + step, spaces + reset + reset, spaces + step, reset, "o\x00\x00\x00\x00", "o\xff\xff\xff\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		replies := &recorded{child{replies: bufio.NewReader(bytes.NewReader(stream))}}
		first, err := replies.call(nil)
		if cap(first) > 2*longestReply {
			t.Fatalf("a reply took %d bytes", cap(first))
		}
		if err != nil {
			return
		}
		g, err := newGym("fuzz", first, replies)
		if err != nil {
			return
		}
		if observation, err := g.Reset(0); err == nil && len(observation) != len(g.spec.ObservationNames) {
			t.Errorf("reset gave %d values for %d columns", len(observation), len(g.spec.ObservationNames))
		}
		if outcome, err := g.Step(g.spec.ActionLow); err == nil && len(outcome.Observation) != len(g.spec.ObservationNames) {
			t.Errorf("a step gave %d values for %d columns", len(outcome.Observation), len(g.spec.ObservationNames))
		}
	})
}
