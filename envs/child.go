package envs

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
)

//go:embed bridge.py
var bridgeScript string

const (
	greeting     = "sactrain bridge\n"
	replyOK      = 'o'
	replyRefused = 'i'
	longestReply = 16 << 20
)

var errGarbled = errors.New("the environment's process sent a garbled reply. Check that it writes to no file descriptor that it did not open")

// child is a Python process that runs bridge.py and answers one request at a time.
type child struct {
	ctx      context.Context
	process  *process
	watchdog *watchdog
	replies  *bufio.Reader
	reply    []byte
	// failure is the first error, after which the child answers no more.
	failure error
}

// startChild also returns the child's first reply, which it sends unasked.
func startChild(ctx context.Context, python, id string) (*child, []byte, error) {
	timeout, err := answerTimeout()
	if err != nil {
		return nil, nil, err
	}
	python = cmp.Or(python, defaultPython)
	if _, err := exec.LookPath(python); err != nil {
		return nil, nil, inputErrorf(`%v. Install Python 3 and run pip install "gymnasium[mujoco]", `+
			"or name an interpreter with --python", err)
	}
	// -u leaves no output in a buffer when the child dies.
	process, err := startProcess(ctx, python, "-u", "-c", bridgeScript, id)
	if err != nil {
		return nil, nil, err
	}
	c := &child{ctx: ctx, process: process, replies: bufio.NewReader(process.stdout)}
	c.watchdog = startWatchdog(timeout, process)
	reply, err := c.exchange(c.skipToGreeting)
	if err != nil {
		_ = c.close()
		return nil, nil, err
	}
	return c, reply, nil
}

// skipToGreeting passes over what a wrapper script or a start-up hook printed before bridge.py ran.
func (c *child) skipToGreeting() error {
	for {
		line, err := c.replies.ReadSlice('\n')
		if string(line) == greeting {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// call returns the reply to request, which is valid until the next call.
func (c *child) call(request []byte) ([]byte, error) {
	return c.exchange(func() error {
		_, err := c.process.stdin.Write(request)
		return err
	})
}

// exchange runs begin and then reads one reply, all under the watchdog.
func (c *child) exchange(begin func() error) ([]byte, error) {
	if c.failure != nil {
		return nil, c.failure
	}
	c.watchdog.arm()
	kind, err := c.receive(begin)
	c.watchdog.disarm()
	switch {
	case errors.Is(err, errGarbled):
		c.failure = err
	case err != nil:
		c.failure = c.explainSilence()
	case kind == replyOK:
		return c.reply, nil
	case kind == replyRefused:
		c.failure = &InputError{string(c.reply)}
	default:
		traceback := strings.TrimSpace(string(c.reply))
		_ = c.process.finish() // Its output is complete only once it has ended.
		c.failure = c.withOutput("the environment raised an exception:\n" + traceback)
	}
	return nil, c.failure
}

func (c *child) receive(begin func() error) (kind byte, err error) {
	if err := begin(); err != nil {
		return 0, err
	}
	var header [5]byte
	if _, err := io.ReadFull(c.replies, header[:]); err != nil {
		return 0, err
	}
	size := int(binary.LittleEndian.Uint32(header[1:]))
	if size > longestReply {
		return 0, errGarbled
	}
	c.reply = slices.Grow(c.reply[:0], size)[:size]
	_, err = io.ReadFull(c.replies, c.reply)
	return header[0], err
}

// explainSilence says why the pipes broke.
func (c *child) explainSilence() error {
	exit := c.process.finish()
	switch {
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case c.watchdog.fired.Load():
		return c.withOutput(fmt.Sprintf("the environment gave no answer for %v and was stopped. If it is only slow, set %s=10m",
			c.watchdog.timeout, timeoutVariable))
	}
	return c.withOutput(fmt.Sprintf("%s ended without an answer (%v)", c.process.cmd.Path, cmp.Or(exit, errCleanExit)))
}

var errCleanExit = errors.New("exit status 0")

func (c *child) withOutput(message string) error {
	if output := c.process.output.String(); output != "" {
		message += "\nIts last output was:\n" + output
	}
	return errors.New(message)
}

func (c *child) close() error {
	exit := c.process.finish()
	healthy := c.failure == nil && c.ctx.Err() == nil
	c.failure = errors.New("the environment is closed")
	// After a failure or a cancellation, a bad exit is no news.
	if healthy && exit != nil {
		return c.withOutput(exit.Error())
	}
	return nil
}
