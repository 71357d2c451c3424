// Command embed trains on the logs named by its arguments, and acts on their first observation.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/replay"
)

func main() {
	config := must(agent.Defaults(agent.DefaultAlgo))
	config.Hidden = []int{64, 64}
	data := must(datasets.Load(os.Args[1:], datasets.Options{}))
	learner := must(agent.New(context.Background(), config, must(replay.New(data, config.Options)), agent.Options{}))
	defer learner.Close()
	for learner.Step() < 5000 {
		must(0, learner.Update())
	}
	action := make([]float32, data.ActionSize())
	fmt.Println(must(action, must(learner.Policy()).NewStream().Act(data.Observation(0), action)))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
