package envs

import (
	"cmp"
	"os"
	"sync/atomic"
	"time"
)

const (
	timeoutVariable = "SACTRAIN_ENV_TIMEOUT"
	defaultTimeout  = "2m"
	ticksPerTimeout = 20
)

func answerTimeout() (time.Duration, error) {
	text := cmp.Or(os.Getenv(timeoutVariable), defaultTimeout)
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < time.Millisecond {
		return 0, inputErrorf("%s is %q. Set it to a duration such as 30s or 10m", timeoutVariable, text)
	}
	return timeout, nil
}

// watchdog stops a process that takes too long over one answer. It counts ticks
// instead of reading the clock, so time spent suspended (Ctrl-Z) is not taken for a hang.
type watchdog struct {
	timeout time.Duration
	// ticksLeft is positive only while an answer is awaited.
	ticksLeft atomic.Int64
	fired     atomic.Bool
}

func startWatchdog(timeout time.Duration, p *process) *watchdog {
	w := &watchdog{timeout: timeout}
	go func() {
		ticks := time.Tick(timeout / ticksPerTimeout)
		for {
			select {
			case <-p.exited:
				return
			case <-ticks:
				if w.ticksLeft.Add(-1) == 0 {
					w.fired.Store(true)
					dumpStackAndDie(p.cmd.Process)
					_ = p.finish()
				}
			}
		}
	}()
	return w
}

// arm allows one tick more than the timeout, as the first may come at once.
func (w *watchdog) arm()    { w.ticksLeft.Store(ticksPerTimeout + 1) }
func (w *watchdog) disarm() { w.ticksLeft.Store(0) }
