package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/onnx"
)

type exportCommand struct {
	Policy string      `arg:"" name:"run" help:"Run folder, checkpoint or policy file."`
	Out    string      `required:"" placeholder:"FILE.onnx" help:"New file to write."`
	Output outputFlags `embed:""`
}

func (*exportCommand) Help() string {
	return `The model maps "observation" to "action", both in physical units. Its metadata holds the column names and a sample to check against.

Example:

  sactrain export runs/sac-kl-1 --out policy.onnx`
}

func (c *exportCommand) Run() error {
	if !strings.EqualFold(filepath.Ext(c.Out), ".onnx") {
		return fault.Inputf("%s: the only format is ONNX. End the name in .onnx", c.Out)
	}
	if _, err := os.Lstat(c.Out); err == nil {
		return fault.Inputf("%s already exists. Choose another name, or remove it first", c.Out)
	}
	p, err := loadPolicy(c.Policy)
	if err != nil {
		return err
	}
	model, err := onnx.Encode(p)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(c.Out, model); err != nil {
		return fault.Inputf("%w. Choose another --out", err)
	}
	d := p.Description()
	return c.Output.print(export{c.Out, d.RowSize(), len(d.ActionNames)})
}

type export struct {
	Out        string `json:"out"`
	InputSize  int    `json:"input_size"`
	ActionSize int    `json:"action_size"`
}

func (e export) String() string {
	return fmt.Sprintf("Wrote %s: observation [batch, %d] to action [batch, %d].\n", e.Out, e.InputSize, e.ActionSize)
}
