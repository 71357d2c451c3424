package policy_test

import (
	"errors"
	"fmt"
	"log"

	"sactrain/policy"
)

// A service loads the policy once, and keeps a stream for each unit that it controls.
func Example() {
	p, err := policy.Load("testdata/pendulum.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	stream, torque := p.NewStream(), make([]float32, 1)
	for _, observation := range [][]float32{{0.98, 0.2, 1}, {1, 0, -30}} {
		if err := stream.Act(observation, torque); err != nil {
			log.Fatal(err)
		}
		if j := stream.Outside(); j >= 0 {
			fmt.Println(p.Description().ObservationNames[j], "is outside the training data")
			continue
		}
		fmt.Printf("torque %.0f\n", torque[0])
	}
	// Output:
	// torque -1
	// angular_velocity is outside the training data
}

func ExampleStream_LimitChange() {
	p, err := policy.Load("testdata/pendulum.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	stream, torque := p.NewStream(), []float32{0}
	if err := errors.Join(stream.LimitChange(0.25), stream.SetLast(torque)); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if err := stream.Act([]float32{0.98, 0.2, 1}, torque); err != nil {
			log.Fatal(err)
		}
		fmt.Println(torque)
	}
	// Output:
	// [-0.25]
	// [-0.5]
	// [-0.75]
}

func ExampleBatch_Act() {
	p, err := policy.Load("testdata/pendulum.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	observations := []float32{
		0.98, 0.2, 1,
		0.98, -0.2, -1,
	}
	torques := make([]float32, 2)
	if err := p.NewBatch().Act(observations, torques); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", torques)
	// Output: [-1 1]
}
