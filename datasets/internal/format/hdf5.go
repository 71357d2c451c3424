package format

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"sactrain/datasets/internal/table"
)

//go:embed hdf5.py
var hdf5Script string

// With -c, Python looks for modules in the working folder first. A folder of data must not supply any.
const withoutWorkingFolder = "import sys; sys.path = [entry for entry in sys.path if entry]\n"

// hdf5Process is one Python process that serves every HDF5 file of a load.
type hdf5Process struct {
	mutex    sync.Mutex
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	stderr   bytes.Buffer
	failure  error
}

type hdf5Reply struct {
	Size   int
	Error  string
	Arrays map[string]struct {
		Shape []int
		Dtype string
	}
}

func (p *hdf5Process) open(python, path string) (Arrays, error) {
	listing, _, err := p.ask(python, map[string]any{"path": path})
	if err != nil {
		return nil, err
	}
	arrays := Arrays{}
	for name, array := range listing.Arrays {
		arrays[name] = Array{Shape: array.Shape, dtype: array.Dtype, read: func(from, to int) ([]byte, error) {
			_, data, err := p.ask(python, map[string]any{"path": path, "name": name, "from": from, "to": to})
			return data, err
		}}
	}
	return arrays, nil
}

func (p *hdf5Process) ask(python string, request map[string]any) (reply hdf5Reply, data []byte, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.command == nil {
		p.failure = p.start(cmp.Or(python, "python3"))
	}
	if p.failure != nil {
		return reply, nil, p.failure
	}
	if reply, data, err = p.exchange(request); err != nil {
		p.failure = p.explain()
		return reply, nil, p.failure
	}
	if reply.Error != "" {
		return reply, nil, table.Damaged(reply.Error)
	}
	return reply, data, nil
}

func (p *hdf5Process) start(python string) (err error) {
	p.command = exec.Command(python, "-c", withoutWorkingFolder+hdf5Script)
	p.command.Stderr = &p.stderr
	if p.requests, err = p.command.StdinPipe(); err != nil {
		return err
	}
	replies, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.replies = bufio.NewReader(replies)
	if err := p.command.Start(); err != nil {
		return fmt.Errorf("HDF5 files need Python with h5py (%w). Install Python 3 and run \"python3 -m pip install h5py\", or pass --python", err)
	}
	return nil
}

func (p *hdf5Process) exchange(request map[string]any) (reply hdf5Reply, data []byte, err error) {
	if err := json.NewEncoder(p.requests).Encode(request); err != nil {
		return reply, nil, err
	}
	line, err := p.replies.ReadBytes('\n')
	if err = cmp.Or(err, json.Unmarshal(line, &reply)); err != nil {
		return reply, nil, err
	}
	data = make([]byte, reply.Size)
	_, err = io.ReadFull(p.replies, data)
	return reply, data, err
}

// explain says why the process stopped answering.
func (p *hdf5Process) explain() error {
	p.stop()
	output := strings.TrimSpace(p.stderr.String())
	cause := cmp.Or(output[strings.LastIndexByte(output, '\n')+1:], p.command.ProcessState.String())
	return fmt.Errorf("HDF5 files need Python with h5py, and it stopped (%s). Run \"%s -m pip install h5py\", or pass --python; if h5py works, the file is damaged",
		cause, p.command.Args[0])
}

func (p *hdf5Process) stop() {
	if p.command != nil && p.command.Process != nil && p.command.ProcessState == nil {
		_ = p.command.Process.Kill()
		_ = p.command.Wait()
	}
}
