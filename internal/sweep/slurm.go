package sweep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sactrain/internal/astext"
	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/run"
)

const (
	trialsScript, reportScript = "trials.sh", "report.sh"
	// mostArrayTasks is the most that Slurm's default MaxArraySize allows.
	mostArrayTasks = 1000
)

// Slurm says how a sweep is run as a job array.
type Slurm struct {
	Partition string   `help:"Slurm partition."`
	Time      string   `help:"Time limit of each task, as sbatch takes it."`
	Memory    string   `aliases:"mem" help:"Memory of each task, such as 4G."`
	CPUs      int      `name:"cpus" default:"1" help:"Cores of each task."`
	Tasks     int      `help:"Tasks to divide the trials among (default: one for each trial, up to 1000)."`
	Sbatch    []string `placeholder:"FLAG" sep:"none" help:"A further flag for sbatch, such as --sbatch=--account=lab. May be repeated."`
}

// directiveValue is what can stand in an #SBATCH line with no quoting.
var directiveValue = regexp.MustCompile(`^[\w.,:+-]*$`)

// Check refuses values, and a folder, that Slurm would misread.
func (s Slurm) Check(f Folder) error {
	if out, _ := filepath.Abs(string(f)); strings.ContainsAny(filepath.ToSlash(out), `%\`) {
		return fmt.Errorf(`%s: Slurm takes %% and \ in the path of a job's log as patterns. Choose an --out with neither`, out)
	}
	for _, value := range []string{s.Partition, s.Time, s.Memory} {
		if !directiveValue.MatchString(value) {
			return fmt.Errorf("%q is no partition, time or memory size. Use only letters, digits and _.,:+-", value)
		}
	}
	if s.CPUs < 1 || s.Tasks < 0 {
		return errors.New("--cpus and --tasks must be at least 1")
	}
	if slices.ContainsFunc(s.Sbatch, func(flag string) bool { return !strings.HasPrefix(flag, "-") }) {
		return errors.New("--sbatch takes one whole flag, as in --sbatch=--account=lab")
	}
	return nil
}

// Submission is a folder of job files, and once submitted the jobs' ids.
type Submission struct {
	Dir       string `json:"dir"`
	Trials    int    `json:"trials"`
	Tasks     int    `json:"tasks"`
	ArrayJob  string `json:"array_job,omitempty"`
	ReportJob string `json:"report_job,omitempty"`
}

func (s Submission) String() string {
	if s.ArrayJob == "" {
		return fmt.Sprintf("Wrote the job files for %d trials in %d tasks to %s. Nothing was submitted.\n", s.Trials, s.Tasks, s.Dir)
	}
	return fmt.Sprintf("Submitted %d trials as job array %s, of %d tasks, and the report as job %s. Job files and logs are in %s.\n",
		s.Trials, s.ArrayJob, s.Tasks, s.ReportJob, s.Dir)
}

// Write makes the job files in a new folder. They hold a copy of the plan, so later edits do not reach queued tasks.
func (s Slurm) Write(f Folder, plan *Plan, trials int) (Submission, error) {
	program, programErr := os.Executable()
	here, hereErr := os.Getwd()
	out, outErr := filepath.Abs(string(f))
	dir, dirErr := run.NewFolder(filepath.Join(out, slurmDir), "jobs")
	if err := errors.Join(programErr, hereErr, outErr, dirErr); err != nil {
		return Submission{}, err
	}
	submission := Submission{Dir: string(dir), Trials: trials, Tasks: min(cmp.Or(s.Tasks, mostArrayTasks), trials)}
	planPath := filepath.Join(submission.Dir, planFile)
	work := fmt.Sprintf("cd %s || exit\nexport GOMAXPROCS=%d\nexec %s --shard \"$SLURM_ARRAY_TASK_ID/%d\"",
		astext.Shell(here), s.CPUs, astext.Shell(program, "sweep", "task", planPath, "--out", out), submission.Tasks)
	return submission, errors.Join(
		writeJSON(planPath, plan),
		s.writeScript(filepath.Join(submission.Dir, trialsScript), work, "job-name=sactrain-trials",
			fmt.Sprint("array=1-", submission.Tasks), fmt.Sprint("cpus-per-task=", s.CPUs), "output=trials-%a.log"),
		s.writeScript(filepath.Join(submission.Dir, reportScript), "exec "+astext.Shell(program, "sweep", "report", out),
			"job-name=sactrain-report", "output=report.log"))
}

func (s Slurm) writeScript(path, commands string, directives ...string) error {
	script := bytes.NewBufferString("#!/bin/sh\n")
	for _, directive := range append(directives, "requeue", "open-mode=append", "partition="+s.Partition, "time="+s.Time, "mem="+s.Memory) {
		if !strings.HasSuffix(directive, "=") {
			fmt.Fprintf(script, "#SBATCH --%s\n", directive)
		}
	}
	fmt.Fprintln(script, commands)
	return atomicfile.WriteBytes(path, script.Bytes())
}

// Submit queues the array, and the report to follow it however its tasks end.
func (s Slurm) Submit(submission *Submission) (err error) {
	if submission.ArrayJob, err = s.sbatch(submission.Dir, trialsScript); err != nil {
		return err
	}
	if submission.ReportJob, err = s.sbatch(submission.Dir, "--dependency=afterany:"+submission.ArrayJob, reportScript); err != nil {
		return fmt.Errorf("the trials are queued as job %s, but their report is not, so run sweep report when they end: %w", submission.ArrayJob, err)
	}
	return nil
}

func (s Slurm) sbatch(dir string, args ...string) (id string, err error) {
	command := exec.Command("sbatch", slices.Concat([]string{"--parsable"}, s.Sbatch, args)...)
	command.Dir, command.Stderr = dir, os.Stderr
	output, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fault.Inputf("sbatch is not on PATH. Submit from a login node of the cluster, or use sweep run")
	}
	if err != nil {
		return "", fmt.Errorf("sbatch refused %s: %w", filepath.Join(dir, args[len(args)-1]), err)
	}
	id, _, _ = strings.Cut(strings.TrimSpace(string(output)), ";") // a cluster's name may follow
	return id, nil
}
