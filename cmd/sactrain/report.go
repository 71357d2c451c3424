package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/report"
)

type reportCommand struct {
	Runs   []string    `arg:"" name:"run" help:"Run folders. Their curves share the plots."`
	Out    string      `placeholder:"FILE.html" help:"The page to write (default: report.html in the first run's folder)."`
	Data   []string    `placeholder:"DATA" sep:"none" help:"Where the runs' data is now, if it has moved. May be repeated."`
	Output outputFlags `embed:""`
}

func (*reportCommand) Help() string {
	return `Writes one self-contained page: learning curves, the policy against the logged actions, the data audit and the config.

Example:

  sactrain report runs/sac-kl-1 runs/sac-1 --out compare.html`
}

type writtenPage struct {
	Page string `json:"page"`
}

func (w writtenPage) String() string { return w.Page + "\n" }

func (c *reportCommand) Run() error {
	if c.Out == "" {
		c.Out = filepath.Join(c.Runs[0], report.PageFile)
	}
	if ending := strings.ToLower(filepath.Ext(c.Out)); ending != ".html" && ending != ".htm" {
		return fault.Inputf("--out %s: the report is a web page. Give a name that ends in .html", c.Out)
	}
	page, notes, err := report.Runs(c.Runs, c.Data)
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "Note:", note)
	}
	if err := atomicfile.WriteBytes(c.Out, []byte(page)); err != nil {
		return fault.Inputf("%w. Choose another --out", err)
	}
	return c.Output.print(writtenPage{c.Out})
}
