package run

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// lineInterval spaces the progress lines that go to a pipe or a file.
const lineInterval = 5 * time.Second

// progress shows a long task as a bar on a terminal, and as plain lines elsewhere.
type progress struct {
	out          io.Writer
	label        string
	first, total int
	bar          *progressbar.ProgressBar
	start, shown time.Time
}

func newProgress(out io.Writer, label string, first, total int) *progress {
	p := &progress{out: out, label: label, first: first, total: total, start: time.Now(), shown: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && first < total {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(15),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish(),
			progressbar.OptionShowDescriptionAtLineEnd())
	}
	return p
}

func (p *progress) show(step int) {
	interval := lineInterval
	if p.bar != nil {
		interval = 100 * time.Millisecond
	}
	if time.Since(p.shown) < interval {
		return
	}
	p.shown = time.Now()
	rate := float64(step-p.first) / time.Since(p.start).Seconds()
	left := time.Duration(float64(p.total-step)/rate) * time.Second
	status := fmt.Sprintf("%s %d/%d, %.0f updates/s, %v left", p.label, step, p.total, rate, left)
	if p.bar == nil {
		fmt.Fprintln(p.out, status)
		return
	}
	p.bar.Describe(status)
	_ = p.bar.Set(step)
}

// note prints a line without leaving part of the bar in it.
func (p *progress) note(format string, args ...any) {
	p.clear()
	fmt.Fprintf(p.out, format+"\n", args...)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
