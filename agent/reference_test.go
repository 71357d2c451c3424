package agent

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"sactrain/internal/kernel"
	"sactrain/internal/settings"
	"sactrain/nets"
	"sactrain/replay"
)

// reference holds what scripts/reference/record.py computed for one case, in float64 PyTorch.
type reference map[string][]float32

func loadReferences(t *testing.T) (cases map[string]map[string]any, references map[string]reference) {
	contents := must(os.ReadFile("testdata/reference.safetensors"))
	_, header, err := safetensors.ReadMetadata(contents)
	if err != nil || json.Unmarshal([]byte(header.Metadata()["cases"]), &cases) != nil {
		t.Fatal("cannot read the reference", err)
	}
	references = map[string]reference{}
	for _, tensor := range must(safetensors.Deserialize(contents)).Tensors() {
		name, key, _ := strings.Cut(tensor.Name, "/")
		if references[name] == nil {
			references[name] = reference{}
		}
		references[name][key] = make([]float32, tensor.TensorView.DataLen()/4)
		must(binary.Decode(tensor.TensorView.Data(), binary.LittleEndian, references[name][key]))
	}
	return cases, references
}

// under returns the values whose keys have a prefix, by the rest of their keys.
func (r reference) under(prefix string) reference {
	values := reference{}
	for key, value := range r {
		if name, ok := strings.CutPrefix(key, prefix+"/"); ok {
			values[name] = value
		}
	}
	return values
}

func byName(variables []nets.Variable) reference {
	values := reference{}
	for _, v := range variables {
		values[v.Name] = v.Value.Data
	}
	return values
}

// expect compares each of r's values with factor times the one named prefix+name.
func (r reference) expect(t *testing.T, what string, got reference, prefix string, factor, absolute, relative float64) {
	t.Helper()
	if len(r) == 0 {
		t.Fatalf("the reference has no %s", what)
	}
	for name, want := range r {
		if len(got[prefix+name]) != len(want) {
			t.Fatalf("%s %s has %d values, want %d", what, name, len(got[prefix+name]), len(want))
		}
		for i, w := range want {
			if g := factor * float64(got[prefix+name][i]); !(math.Abs(g-float64(w)) <= absolute+relative*math.Abs(float64(w))) {
				t.Errorf("%s %s[%d] is %g, want %g", what, name, i, g, w)
				break
			}
		}
	}
}

func TestEveryAlgorithmMatchesPyTorch(t *testing.T) {
	cases, references := loadReferences(t)
	defer func(name string) { _ = kernel.Use(name) }(kernel.Name())
	for _, set := range kernel.Supported() {
		_ = kernel.Use(set)
		covered := map[string]bool{}
		for name, overrides := range cases {
			config := must(Defaults(overrides["algo"].(string)))
			if err := settings.Apply(&config, settings.FromTable(overrides, name)); err != nil {
				t.Fatal(err)
			}
			covered[config.Algo] = true
			t.Run(set+"/"+name, func(t *testing.T) { compareWithReference(t, config, references[name]) })
		}
		if len(covered) != len(algorithms) {
			t.Errorf("the reference covers only %v", covered)
		}
	}
}

func compareWithReference(t *testing.T, config Config, r reference) {
	const inputs, actions, updates = 5, 2, 5
	p := newParts(config, 2, inputs, actions)
	defer p.program.Close()
	p.rewards, p.behavior = replay.RewardScaler{Scale: 1}, &Behavior{Components: config.BehaviorComponents}
	storage := byName(p.columns[:])
	p.normal = func(g *nets.Graph, stream string, like nets.Node) nets.Node {
		v := p.program.Input(stream, like.Shape.Rows/config.Batch*like.Shape.Cols)
		storage["noise/"+stream] = v.Value.Data
		return nets.Reshape(g.Read(v), like.Shape.Cols)
	}
	p.uniform = p.normal
	p.build()
	storage["next_action"], storage["has_next_action"] = p.storage.NextAction, p.storage.HasNextAction
	storage["opening"] = p.storage.Opening
	for _, v := range p.program.State() {
		v.Set(r["start/"+v.Name])
	}

	state := byName(p.program.State())
	for step := range updates {
		for name, values := range r.under(fmt.Sprint(step, "/input")) {
			copy(storage[name], values)
		}
		p.update()
		r.under(fmt.Sprint(step, "/metric")).expect(t, fmt.Sprint("at step ", step), byName(p.program.Metrics()), "", 1, 1e-5, 2e-5)
		if step == 0 { // Adam's mean is now a tenth of the gradient
			r.under("gradient").expect(t, "gradient", state, "adam.mean.", 10, 1e-5, 2e-4)
		}
	}
	// One update moves a weight by about 3e-4.
	r.under("end").expect(t, "weight", state, "", 1, 1e-6, 1e-6)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
