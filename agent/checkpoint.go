package agent

import (
	"encoding/json"
	"fmt"
	"slices"

	"sactrain/internal/settings"
	"sactrain/internal/tensorfile"
	"sactrain/replay"
)

const metadataKey = "checkpoint"

// header is the part of a checkpoint that is not tensors or the policy.
type header struct {
	Step        int                 `json:"step"`
	Fingerprint string              `json:"data_fingerprint"`
	Rewards     replay.RewardScaler `json:"reward_scaler"`
	Components  int                 `json:"behavior_components"`
	Settings    map[string]any      `json:"settings"`
}

// Save writes a checkpoint atomically: the policy, which policy.Load reads, and
// everything that Resume needs. It refuses to save an agent that has diverged.
func (a *Agent) Save(path string) error {
	current, err := a.Policy()
	if err != nil {
		return err
	}
	h := header{Step: a.Step(), Fingerprint: a.buffer.Fingerprint(), Rewards: a.parts.rewards, Settings: settings.Table(&a.parts.Config)}
	if a.parts.NeedsBehavior() {
		h.Components = a.parts.behavior.Components
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	file := tensorfile.New()
	file.Metadata[metadataKey] = string(text)
	for _, v := range a.parts.program.State() {
		file.Tensors[v.Name] = tensorfile.Tensor{Shape: []int{v.Shape.Rows, v.Shape.Cols}, Data: v.Value.Data}
	}
	return current.SaveWith(path, file)
}

// Resume returns the agent that was saved at path, which goes on exactly as the
// original would have. The config and the data must be those it was made with.
func Resume(path string, config Config, buffer *replay.Buffer, options Options) (*Agent, error) {
	if err := config.CheckFor(buffer); err != nil {
		return nil, err
	}
	file, err := tensorfile.Read(path)
	if err != nil {
		return nil, err
	}
	var h header
	if err := json.Unmarshal([]byte(file.Metadata[metadataKey]), &h); err != nil {
		return nil, fmt.Errorf("%s is not a checkpoint: %w", path, err)
	}
	if err := h.matches(config, buffer); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	options.Behavior = &Behavior{Components: min(max(h.Components, 1), config.BehaviorComponents)} // its weights are among the tensors
	a := build(config, buffer, options)
	a.parts.program.Step = h.Step
	for _, v := range a.parts.program.State() {
		saved := file.Tensors[v.Name]
		if !slices.Equal(saved.Shape, []int{v.Shape.Rows, v.Shape.Cols}) {
			a.Close()
			return nil, fmt.Errorf("%s has no %dx%d tensor %s", path, v.Shape.Rows, v.Shape.Cols, v.Name)
		}
		v.Set(saved.Data)
	}
	a.parts.fillRecall(buffer, options.threads())
	return a, nil
}

func (h header) matches(config Config, buffer *replay.Buffer) error {
	if h.Step < 0 || h.Step > 1<<53 {
		return fmt.Errorf("its step is %d. Use another checkpoint", h.Step)
	}
	saved := config
	if err := settings.Apply(&saved, settings.FromTable(h.Settings, "its settings")); err != nil {
		return err
	}
	if changes := settings.Changes(&saved, &config); len(changes) > 0 {
		return fmt.Errorf("it was trained with other settings: %v", changes)
	}
	if h.Fingerprint != buffer.Fingerprint() {
		return fmt.Errorf("it was trained on other data, with fingerprint %.12s and not %.12s", h.Fingerprint, buffer.Fingerprint())
	}
	return nil
}
