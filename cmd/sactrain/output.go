package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// outputFlags choose how a command prints its result.
type outputFlags struct {
	JSON bool `help:"Print the result as one JSON object."`
}

// print writes a result to stdout, as JSON or as its String method gives it.
func (o outputFlags) print(result fmt.Stringer) error {
	if o.JSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	_, err := fmt.Print(result)
	return err
}
