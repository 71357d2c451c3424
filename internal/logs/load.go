// Package logs makes datasets by running actors in environments, and serves the built-in ones.
package logs

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/fault"
)

const (
	builtinPrefix   = "builtin:"
	builtinEpisodes = 200
	// builtinSeed is far from the seeds of evaluations, so that they start from states the log has not seen.
	builtinSeed = 1 << 40
)

// builtins holds the environment and the actor of each built-in log.
var builtins = map[string]struct {
	env   string
	actor func(envs.Spec) envs.Actor
}{
	"builtin:pendulum":         {"pendulum", Random},
	"builtin:pendulum-medium":  {"pendulum", func(s envs.Spec) envs.Actor { return Scripted(s, 3) }},
	"builtin:pendulum-expert":  {"pendulum", func(s envs.Spec) envs.Actor { return Scripted(s, 0.2) }},
	"builtin:mountain-car":     {"mountain-car", func(s envs.Spec) envs.Actor { return Explore(Scripted(s, 0), s, 0.6) }},
	"builtin:linear-quadratic": {"linear-quadratic", Random},
}

// IsBuiltin reports whether a path names a built-in log.
func IsBuiltin(path string) bool { return strings.HasPrefix(path, builtinPrefix) }

// Load makes the log that a builtin:NAME path names, and otherwise is datasets.Load.
func Load(paths []string, options datasets.Options) (*datasets.Dataset, error) {
	at := slices.IndexFunc(paths, IsBuiltin)
	if at < 0 {
		return datasets.Load(paths, options)
	}
	name := paths[at]
	if builtins[name].actor == nil {
		return nil, fault.Inputf("%s: no such built-in log. Use one of %s",
			name, strings.Join(slices.Sorted(maps.Keys(builtins)), ", "))
	}
	if len(paths) > 1 {
		return nil, fault.Inputf("%s cannot be mixed with other data. Write it to a file first: "+
			"sactrain data convert %[1]s --out log.parquet", name)
	}
	if flag := readingFlag(options); flag != "" {
		return nil, fault.Inputf("%s is not read from a file, so %s does not apply. Leave it out, or write the log "+
			"to a file first: sactrain data convert %[1]s --out log.parquet", name, flag)
	}
	return makeBuiltin(name)
}

// readingFlag names an option that is set and would change what a file reads as, or returns "".
func readingFlag(options datasets.Options) string {
	options.MemoryLimit, options.TempDir, options.Python = 0, "", ""
	for field, value := range reflect.ValueOf(options).Fields() {
		if empty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0; !empty {
			return "--" + strings.ReplaceAll(field.Tag.Get("toml"), "_", "-")
		}
	}
	return ""
}

func makeBuiltin(name string) (*datasets.Dataset, error) {
	ctx := context.Background()
	env, err := envs.Open(ctx, builtins[name].env, "")
	if err != nil {
		return nil, err
	}
	log, err := Collect(ctx, env, builtins[name].actor(env.Spec()), builtinEpisodes, builtinSeed)
	if err != nil {
		return nil, err
	}
	log.Source.Files = []string{name}
	return log, env.Close()
}
