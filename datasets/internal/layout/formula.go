package layout

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// formulaWord finds a quoted name, a number (so that its exponent is no name), or a bare name with any "(" after it.
var formulaWord = regexp.MustCompile("`[^`]*`" + `|"[^"]*"|'[^']*'|\d[\w.]*|[\pL_][\pL\pN_]*(?:\.[\pL\pN_]+)*(?:\s*\()?`)

// Formula computes a reward from one row of some columns.
type Formula struct {
	Text    string
	program *vm.Program
}

type formulaScope struct {
	Inputs [][]float64           `expr:"_inputs"`
	Sqrt   func(float64) float64 `expr:"sqrt"`
	Exp    func(float64) float64 `expr:"exp"`
	Log    func(float64) float64 `expr:"log"`
	Sin    func(float64) float64 `expr:"sin"`
	Cos    func(float64) float64 `expr:"cos"`
	Tanh   func(float64) float64 `expr:"tanh"`
}

// compileFormula also returns the fields that the formula reads.
func compileFormula(text string, finder *finder) (*Formula, []int, error) {
	var inputs []int
	var failure error
	source := formulaWord.ReplaceAllStringFunc(text, func(word string) string {
		found, err := finder.named(strings.Trim(word, "`\"'"))
		failure = cmp.Or(failure, err)
		if len(found) != 1 || word[0] >= '0' && word[0] <= '9' {
			if strings.ContainsAny(word[:1], "`\"'") {
				failure = cmp.Or(failure, fmt.Errorf("no column is named %s. %s", word, finder.present()))
			}
			return word
		}
		if !slices.Contains(inputs, found[0]) {
			inputs = append(inputs, found[0])
		}
		vector := fmt.Sprintf("_inputs[%d]", slices.Index(inputs, found[0]))
		if finder.fields[found[0]].Vector {
			return vector
		}
		return vector + "[0]"
	})
	if failure != nil {
		return nil, nil, failure
	}
	program, err := expr.Compile(source, expr.Env(&formulaScope{}), expr.AsFloat64())
	if err != nil {
		return nil, nil, fmt.Errorf("%q is neither a column nor an expression over columns (%s). In an expression, put a name with spaces in quotes. %s",
			text, brief(err), finder.present())
	}
	return &Formula{Text: text, program: program}, inputs, nil
}

// brief leaves out the excerpt of the source, which is not the text that the user wrote.
func brief(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}

// Evaluator returns a function, for one goroutine, that computes the reward from the current contents of inputs.
func (f *Formula) Evaluator(inputs [][]float64) func() (float64, error) {
	var machine vm.VM
	scope := &formulaScope{inputs, math.Sqrt, math.Exp, math.Log, math.Sin, math.Cos, math.Tanh}
	return func() (float64, error) {
		result, err := machine.Run(f.program, scope)
		if err != nil {
			return 0, errors.New(brief(err))
		}
		reward, isNumber := result.(float64)
		if !isNumber {
			return 0, fmt.Errorf("it gives %v, not a number", result)
		}
		return reward, nil
	}
}
