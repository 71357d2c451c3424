package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sactrain/replay"
)

// DefaultAlgo is the algorithm to use when nothing speaks for another.
const DefaultAlgo = "sac-kl"

// algorithm is a row of the table: what it changes in SAC's defaults, and how it builds its phases.
type algorithm struct {
	defaults func(*Config)
	// build is nil for SAC and its relatives, which differ only in their settings.
	build func(*parts)
}

var algorithms = map[string]algorithm{
	"sac":    {},
	"sac-kl": {defaults: sacKLDefaults},
	"bear":   {defaults: bearDefaults},
	"cql":    {defaults: cqlDefaults},
	"sac-n":  {defaults: sacNDefaults},
	"edac":   {defaults: edacDefaults},
	"bc":     {bcDefaults, buildBC},
	"td3-bc": {build: buildTD3BC},
	"rebrac": {rebracDefaults, buildReBRAC},
	"iql":    {iqlDefaults, buildIQL},
}

func (c Config) isSAC() bool { return algorithms[c.Algo].build == nil }

func (p *parts) build() {
	if p.isSAC() {
		buildSAC(p)
	} else {
		algorithms[p.Algo].build(p)
	}
}

// Algorithms lists the names that Defaults takes.
func Algorithms() []string { return slices.Sorted(maps.Keys(algorithms)) }

// Defaults returns an algorithm's default settings.
func Defaults(algo string) (Config, error) {
	c := Config{
		Algo:    algo,
		Options: replay.Options{Gamma: 0.99, History: 1, NStep: 1, RewardScaling: "magnitude"},
		Hidden:  []int{256, 256}, Activation: "relu", Critics: 2, Precision: "f32",
		Batch: 256, ActorRate: 3e-4, CriticRate: 3e-4, Polyak: 0.005, ActorAveraging: 1,
		SACConfig: SACConfig{
			Temperature: 1, TuneTemperature: true, TargetEntropy: -1, TemperatureRate: 3e-4, EntropyInTarget: true,
			KL: "off", KLRule: "steer", KLWeight: 1, KLBudget: 0.02, KLCaution: 2.2, KLMargin: 0.1, KLCeiling: 2, KLRate: 0.01,
			MMDBudget: 0.05, MMDBandwidth: 20, CQLSamples: 10,
		},
		BehaviorConfig: BehaviorConfig{BehaviorSteps: 20_000, BehaviorRate: 1e-3, BehaviorComponents: 8, BehaviorMinStd: 0.02},
		BaselineConfig: BaselineConfig{
			TD3Alpha: 2.5, ReBRACActorWeight: 0.01, ReBRACCriticWeight: 0.01, Expectile: 0.7, AdvantageScale: 3,
		},
	}
	entry, ok := algorithms[algo]
	if !ok {
		return c, fmt.Errorf("algo is %q, but must be one of %s", algo, strings.Join(Algorithms(), ", "))
	}
	if entry.defaults != nil {
		entry.defaults(&c)
	}
	return c, nil
}
