package policy

import (
	"path/filepath"
	"slices"
	"testing"

	"sactrain/internal/tensorfile"
)

// The checksum only shows that a file is as it was written, so this writes bad descriptions with good checksums.
func FuzzLoad(f *testing.F) {
	file, err := tensorfile.Read("testdata/pendulum.safetensors")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(file.Metadata[metadataKey])
	for _, change := range []string{`"history":1000`, `"action_radius":[0]`, `"action_low":[3]`, `"action_radius":[-3e38]`, `"gamma":7`, `"observation_scale":[3e38,0,1]`} {
		f.Add(file.Metadata[metadataKey][:len(file.Metadata[metadataKey])-1] + "," + change + "}")
	}
	path := filepath.Join(f.TempDir(), "policy.safetensors")
	f.Fuzz(func(t *testing.T, description string) {
		file.Metadata[metadataKey] = description
		if err := file.Write(path); err != nil {
			t.Fatal(err)
		}
		p, err := Load(path)
		if err != nil {
			return
		}
		d := p.Description()
		action := make([]float32, len(d.ActionNames))
		if err := p.NewStream().Act(slices.Repeat([]float32{3}, len(d.ObservationNames)), action); err != nil {
			t.Fatal(err)
		}
		for j, a := range action {
			if !(d.ActionLow[j] <= a && a <= d.ActionHigh[j]) {
				t.Errorf("action %g is outside [%g, %g]", a, d.ActionLow[j], d.ActionHigh[j])
			}
		}
		if !(0 <= d.Gamma && d.Gamma < 1) {
			t.Errorf("gamma %g was accepted", d.Gamma)
		}
	})
}
