package policy

import (
	"encoding/json"
	"fmt"

	"sactrain/internal/tensorfile"
)

const metadataKey = "policy"

func tensorName(layer int, part string) string { return fmt.Sprintf("policy.%d.%s", layer, part) }

// Load reads a policy file, or the policy in a checkpoint. It refuses a damaged file.
func Load(path string) (*Policy, error) {
	file, err := tensorfile.Read(path)
	if err != nil {
		return nil, err
	}
	var d Description
	if err := json.Unmarshal([]byte(file.Metadata[metadataKey]), &d); err != nil {
		return nil, fmt.Errorf("%s holds no policy: %w", path, err)
	}
	for i := 0; file.Tensors[tensorName(i, "weight")].Data != nil; i++ {
		d.Layers = append(d.Layers, Layer{file.Tensors[tensorName(i, "weight")].Data, file.Tensors[tensorName(i, "bias")].Data})
	}
	p, err := New(d)
	if err != nil {
		return nil, fmt.Errorf("%s holds no usable policy: %w", path, err)
	}
	return p, nil
}

// Save writes the policy atomically. Equal policies give equal bytes.
func (p *Policy) Save(path string) error { return p.SaveWith(path, tensorfile.New()) }

// SaveWith is Save with further contents, which is how a checkpoint is made.
func (p *Policy) SaveWith(path string, file tensorfile.File) error {
	description, err := json.Marshal(p.description)
	if err != nil {
		return err
	}
	file.Metadata[metadataKey] = string(description)
	for i, weights := range p.weights {
		file.Tensors[tensorName(i, "weight")] = tensorfile.Tensor{Shape: []int{weights.Rows, weights.Cols}, Data: weights.Data}
		file.Tensors[tensorName(i, "bias")] = tensorfile.Tensor{Shape: []int{weights.Cols}, Data: p.description.Layers[i].Bias}
	}
	return file.Write(path)
}
