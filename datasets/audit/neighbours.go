package audit

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"sactrain/datasets"
)

// These bound the cost of predicting actions from states, whatever the size of the log.
const (
	poolRows     = 16384
	poolValues   = 1 << 18
	mostFeatures = 48
	probeRounds  = 6
	probeQueries = 32
	probeRows    = 2048
	finalQueries = 128
)

// A ridge keeps the slopes defined where the states lie on a few tracks. Probes need
// steady slopes more than accurate ones, and starts are scattered enough to need almost none.
const (
	startRidge = 1e-6
	probeRidge = 0.3
	finalRidge = 0.01
)

// predictor predicts a row's action by a linear fit to the rows with the nearest states.
// That follows any smooth or piecewise controller, given enough rows.
type predictor struct {
	places []place
	// states and actions are standardised, one row a place.
	states, actions *mat.Dense
	neighbours      int
	// Rows of the query's episode within this many steps are left out, since a held
	// action or slow noise would be predicted from them.
	apart int
}

func newPredictor(d *datasets.Dataset, places []place, sensors []sensor, features []int, actions []ActionColumn) *predictor {
	p := &predictor{
		places: places, neighbours: neighbourhood(features), apart: d.Steps() / 20,
		states: mat.NewDense(len(places), len(features), nil), actions: mat.NewDense(len(places), len(actions), nil),
	}
	for i, at := range places {
		for f, column := range features {
			p.states.Set(i, f, sensors[column].standardise(float64(d.Observation(at.row)[column])))
		}
		for a, value := range d.Action(at.row) {
			if actions[a].Std > 0 {
				p.actions.Set(i, a, (float64(value)-actions[a].Mean)/actions[a].Std)
			}
		}
	}
	return p
}

func neighbourhood(features []int) int { return 3*len(features) + 6 }

// misses lists, for each action column, the size of the errors at sampled rows, in rising order.
func (p *predictor) misses(ridge float64) [][]float64 {
	_, actions := p.actions.Dims()
	misses := make([][]float64, actions)
	p.fitAround(finalQueries, 1, ridge, func(query int, fit *mat.Dense) {
		for a := range misses {
			misses[a] = append(misses[a], math.Abs(p.actions.At(query, a)-fit.At(0, a)))
		}
	})
	for _, column := range misses {
		slices.Sort(column)
	}
	return misses
}

// standardise scales by the usual range where there is one, so that outliers do not flatten the column.
func (s *series) standardise(value float64) float64 {
	if s.outliers.count > 0 {
		return 4 * (min(max(value, s.lowFence), s.highFence) - s.usualLow) / (s.usualHigh - s.usualLow)
	}
	summary := s.summary()
	return (value - summary.Mean) / summary.Std
}

// chooseFeatures lists the columns that vary; of too many, those most correlated with an action.
func chooseFeatures(d *datasets.Dataset, sensors []sensor) []int {
	var features []int
	for i := range sensors {
		if sensors[i].summary().Std > 0 {
			features = append(features, i)
		}
	}
	if len(features) <= mostFeatures {
		return features
	}
	places := samplePlaces(d, sampleRows/4)
	actions := make([][]float64, min(d.ActionSize(), mostFeatures))
	for a := range actions {
		actions[a] = valuesAt(places, d.Actions, d.ActionSize(), a)
	}
	strength := make([]float64, len(sensors))
	for _, column := range features {
		values := valuesAt(places, d.Observations, d.ObservationSize(), column)
		for _, action := range actions {
			if correlation := math.Abs(stat.Correlation(values, action, nil)); correlation > strength[column] {
				strength[column] = correlation
			}
		}
	}
	slices.SortStableFunc(features, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return features[:mostFeatures]
}

// stretchByInfluence rescales each state column by its effect on the actions, so that
// nearness is judged by the sensors that the controller reads.
func (p *predictor) stretchByInfluence() {
	rows, features := p.states.Dims()
	influence := make([]float64, features)
	// A thinned pool gives wide neighbourhoods, whose slopes are steadier.
	p.fitAround(probeQueries, max(1, rows/probeRows), probeRidge, func(_ int, fit *mat.Dense) {
		for f := range influence {
			influence[f] += floats.Norm(fit.RawRowView(f+1), 2)
		}
	})
	strongest := floats.Max(influence)
	if strongest == 0 {
		return
	}
	for f := range influence {
		influence[f] = max(influence[f]/strongest, 0.01)
	}
	for row := range rows {
		floats.Mul(p.states.RawRowView(row), influence)
	}
}

// fitAround fits the neighbours of evenly spread rows, looking at one pool row in stride.
// A fit's first row is the prediction, and the others are its slopes.
func (p *predictor) fitAround(queries, stride int, ridge float64, use func(query int, fit *mat.Dense)) {
	_, features := p.states.Dims()
	_, actions := p.actions.Dims()
	offsets, targets := mat.NewDense(p.neighbours, features+1, nil), mat.NewDense(p.neighbours, actions, nil)
	var gram mat.SymDense
	var factors mat.Cholesky
	var products, fit mat.Dense
	queries = min(queries, len(p.places))
	for i := range queries {
		// Steps of the golden ratio never fall in step with the episodes.
		_, position := math.Modf(float64(i+1) * math.Phi)
		query, reach := int(position*float64(len(p.places))), 0.0
		for n, near := range p.nearest(query, stride) {
			offsets.Set(n, 0, 1)
			floats.SubTo(offsets.RawRowView(n)[1:], p.states.RawRowView(near.index), p.states.RawRowView(query))
			targets.SetRow(n, p.actions.RawRowView(near.index))
			reach += near.distance
		}
		gram.SymOuterK(1, offsets.T())
		for f := 1; f <= features; f++ {
			gram.SetSym(f, f, gram.At(f, f)+ridge*reach/float64(features)+1e-10)
		}
		products.Mul(offsets.T(), targets)
		if factors.Factorize(&gram) && factors.SolveTo(&fit, &products) == nil {
			use(query, &fit)
		}
	}
}

func (p *predictor) nearest(query, stride int) []neighbour {
	found := make([]neighbour, p.neighbours)
	for i := range found {
		found[i].distance = math.Inf(1)
	}
	at, state := p.places[query], p.states.RawRowView(query)
	for i := query % stride; i < len(p.places); i += stride {
		if other := p.places[i]; other.episode == at.episode && max(other.step-at.step, at.step-other.step) <= p.apart {
			continue
		}
		distance := 0.0
		for f, value := range p.states.RawRowView(i)[:len(state)] {
			distance += (value - state[f]) * (value - state[f])
		}
		if last := len(found) - 1; distance < found[last].distance {
			rank := sort.Search(last, func(n int) bool { return found[n].distance > distance })
			found = slices.Insert(found[:last], rank, neighbour{i, distance})
		}
	}
	return found
}

// neighbour is a row of the pool and its squared distance from a query.
type neighbour struct {
	index    int
	distance float64
}
