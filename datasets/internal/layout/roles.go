package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sactrain/datasets/internal/table"
)

// Role is what a column means.
type Role string

// The roles. The last three have no flag, and come only from a layout or a usual name.
const (
	Observation     Role = "observation"
	Action          Role = "action"
	Reward          Role = "reward"
	NextObservation Role = "next_observation"
	Terminated      Role = "terminated"
	Truncated       Role = "truncated"
	Episode         Role = "episode"
	Order           Role = "order"
	LogProb         Role = "log_prob"
	Start           Role = "start"
	Midway          Role = "midway"
	Time            Role = "time"
)

// Roles lists every role, in the order they are assigned: a glob skips the columns of earlier roles.
var Roles = []Role{Episode, Order, Time, Terminated, Truncated, Start, Midway, LogProb, Reward, NextObservation, Action, Observation}

const none = "none"

var (
	// doneNames are flags that may be set at any end, whatever its cause.
	doneNames    = []string{"done", "dones", "next.done", "is_done"}
	counterNames = []string{"sequence_number", "frame_index", "t", "step", "timestep", "step_index", "unroll_id"}

	// usualNames are in order of preference.
	usualNames = map[Role][]string{
		Observation: {"observation", "observations", "obs", "state", "states", "state_features"},
		Action:      {"action", "actions", "act", "acts"},
		Reward:      {"reward", "rewards", "rew", "rews", "next.reward"},
		NextObservation: {
			"next_observation", "next_observations", "next_obs", "new_obs", "obs_next", "observation_next",
			"next_state", "next_states", "next_state_features",
		},
		Terminated: append([]string{"terminated", "terminateds", "terminations", "termination", "terminal", "terminals", "is_terminal"}, doneNames...),
		Truncated:  {"truncated", "truncateds", "truncations", "truncation", "timeout", "timeouts", "is_truncated", "episode_terminals", "is_last"},
		Episode:    {"episode", "episode_id", "eps_id", "episode_index", "episode_ids", "episodes", "mdp_id", "trajectory", "trajectory_id", "traj_id"},
		Order:      append(slices.Clone(counterNames), "timestamp", "time"),
		Start:      {"episode_starts", "episode_start", "is_first"},
	}
)

// Request holds the user's choice for each role: names, comma lists or globs.
type Request map[Role][]string

// Columns says which fields of a table fill each role.
type Columns struct {
	// Roles lists a reward expression's inputs under Reward.
	Roles map[Role][]int
	// Formula is nil when the reward is a column.
	Formula *Formula
	// GuessedOrder is true when nobody asked for the order column, and Counter when it then counts steps.
	GuessedOrder, Counter bool
	// DoneFlag is true when the Terminated column is also set at time-outs.
	DoneFlag bool
	// UsualAction is true when the action is the one to which a file's stated bounds apply.
	UsualAction bool
}

func isUsual(role Role, name string) bool { return containsFolded(usualNames[role], name) }

func containsFolded(names []string, name string) bool {
	name = fold(name)
	return slices.ContainsFunc(names, func(other string) bool { return fold(other) == name })
}

func (r Role) flag() string { return "--" + strings.ReplaceAll(string(r), "_", "-") }

func (r Request) withDefaults(defaults Request) Request {
	merged := Request{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, r)
	return merged
}

// expected returns a test for the column names that a header is likely to hold.
func (r Request) expected() func(string) bool {
	names := map[string]bool{}
	for _, role := range Roles {
		for _, text := range slices.Concat(usualNames[role], r[role]) {
			for name := range strings.SplitSeq(text, ",") {
				names[stem(strings.TrimSuffix(name, "*"))] = true
			}
		}
	}
	delete(names, "")
	return func(name string) bool { return names[stem(name)] }
}

func assign(fields []table.Field, request Request, usual map[Role][]string) (Columns, error) {
	finder := newFinder(fields)
	columns := Columns{Roles: map[Role][]int{}, GuessedOrder: request[Order] == nil}
	for _, role := range Roles {
		names, replaced := usual[role]
		if !replaced {
			names = usualNames[role]
		}
		if err := columns.fill(role, finder, request[role], names); err != nil {
			return columns, err
		}
	}
	if err := columns.pairNextObservation(finder, request); err != nil {
		return columns, err
	}
	if flags := columns.Roles[Terminated]; flags != nil {
		columns.DoneFlag = containsFolded(doneNames, fields[flags[0]].Name)
		if done, _ := finder.first(doneNames); !columns.DoneFlag && columns.Roles[Truncated] == nil && request[Truncated] == nil {
			columns.Roles[Truncated] = done
		}
	}
	if order := columns.Roles[Order]; order != nil {
		columns.Counter = columns.GuessedOrder && containsFolded(counterNames, fields[order[0]].Name)
	}
	usualAction, _ := finder.first(usualNames[Action])
	columns.UsualAction = slices.Equal(usualAction, columns.Roles[Action])
	return columns, columns.check(finder)
}

func (c *Columns) fill(role Role, finder *finder, asked, usual []string) (err error) {
	var chosen []int
	switch {
	case len(asked) == 1 && strings.EqualFold(asked[0], none):
	case asked != nil && role == Reward:
		if chosen, err = finder.named(asked[0]); chosen == nil && err == nil {
			c.Formula, chosen, err = compileFormula(asked[0], finder)
		}
	case asked != nil:
		chosen, err = finder.selected(asked)
	case role == Order:
		// A counter that restarts in each episode can order rows only within an id.
		if chosen, _ = finder.first(usual); c.Roles[Episode] == nil || finder.scalar(chosen) != nil {
			chosen = nil
		}
	default:
		chosen, err = finder.first(usual)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", role.flag(), err)
	}
	c.Roles[role] = chosen
	if (role != Reward || c.Formula == nil) && (role != Order || asked != nil) {
		finder.take(chosen)
	}
	return nil
}

// pairNextObservation lines the next observation up with the observation, by name where names allow.
func (c *Columns) pairNextObservation(finder *finder, request Request) error {
	observation, next := c.Roles[Observation], c.Roles[NextObservation]
	twins := finder.successors(observation)
	switch asked := request[NextObservation] != nil; {
	case twins != nil && (!asked || slices.Equal(slices.Sorted(slices.Values(twins)), slices.Sorted(slices.Values(next)))):
		c.Roles[NextObservation] = twins
		return nil
	case !asked && request[Observation] != nil:
		// The usual next observation follows the usual observation, and no other.
		if usual, _ := finder.first(usualNames[Observation]); !slices.Equal(usual, observation) {
			c.Roles[NextObservation] = nil
			return nil
		}
	}
	if got, want := widthOf(finder.fields, next), widthOf(finder.fields, observation); next != nil && observation != nil && got != want {
		return fmt.Errorf("the next observation (%s) has %d values, but the observation has %d. Choose matching columns, or pass --next-observation none",
			list(namesOf(finder.fields, next)), got, want)
	}
	return nil
}

func (c *Columns) check(finder *finder) error {
	for _, role := range []Role{Observation, Action, Reward} {
		if c.Roles[role] == nil && (role != Reward || c.Formula == nil) {
			return fmt.Errorf("no column was recognised as the %s. Name it with %s. %s", role, role.flag(), finder.present())
		}
	}
	for _, role := range Roles {
		chosen := c.Roles[role]
		for _, index := range chosen {
			if field := finder.fields[index]; field.Unusable != "" {
				return fmt.Errorf("column %q %s", field.Name, field.Unusable)
			}
		}
		var err error
		switch {
		case widthOf(finder.fields, chosen) > table.MaxWidth:
			err = fmt.Errorf("it has more than the limit of %d values. Choose fewer columns (images are not supported)", table.MaxWidth)
		case role == Observation, role == Action, role == NextObservation, role == Reward && c.Formula != nil:
		case role == Episode && widthOf(finder.fields, chosen) == len(chosen):
		default:
			err = finder.scalar(chosen)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", role.flag(), err)
		}
	}
	return nil
}

// alignWith puts each role's fields in the order that they have in the first part.
func (c *Columns) alignWith(fields []table.Field, first Part) error {
	for _, role := range Roles {
		got, want := c.Roles[role], first.Roles[role]
		byName := map[string]int{}
		for _, index := range got {
			byName[fold(fields[index].Name)] = index
		}
		aligned := slices.Clone(got)
		for i := 0; i < len(want) && len(got) == len(want); i++ {
			model := first.Fields()[want[i]]
			index, found := byName[fold(model.Name)]
			if found && fold(fields[got[i]].Name) != fold(model.Name) {
				aligned[i] = index
			} else if !found && (len(want) > 1 || !isUsual(role, model.Name)) {
				aligned = nil
				break
			}
			if width := fields[aligned[i]].Width; width != model.Width {
				return fmt.Errorf("column %q has %d values a row, but %d in %s. Load only files that agree", model.Name, width, model.Width, first.Path)
			}
		}
		if len(aligned) != len(want) {
			return fmt.Errorf("its %s is %s, but in %s it is %s. Load only files that agree, or choose columns that all of them have",
				role, list(namesOf(fields, got)), first.Path, list(first.FieldNames(role)))
		}
		c.Roles[role] = aligned
	}
	return nil
}
