package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// NoKey is the key of a missing episode id.
const NoKey = 0

// A whole number below firstLabel is its own key, plus one. Other ids are numbered from there.
const firstLabel = 1 << 63

const digits = "0123456789"

// Labels gives each distinct episode id a key. It is safe for concurrent use.
type Labels struct {
	mutex sync.Mutex
	keys  map[string]uint64
}

func numberKey[T Number](labels *Labels, value T) uint64 {
	if whole := uint64(value); value >= 0 && T(whole) == value && whole < firstLabel-1 {
		return whole + 1
	}
	return labels.textKey(fmt.Sprint(value))
}

func (l *Labels) textKey(text string) uint64 {
	text = strings.TrimSpace(text)
	if text == "" || text == "NaN" {
		return NoKey
	}
	if number := strings.TrimSuffix(text, ".0"); number == "0" || text[0] >= '1' && text[0] <= '9' {
		if whole, err := strconv.ParseUint(number, 10, 64); err == nil && whole < firstLabel-1 {
			return whole + 1
		}
	}
	text = norm.NFKC.String(text)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	key, known := l.keys[text]
	if !known {
		if l.keys == nil {
			l.keys = map[string]uint64{}
		}
		key = firstLabel + uint64(len(l.keys))
		l.keys[strings.Clone(text)] = key
	}
	return key
}

// Lookalikes finds two ids that differ only in letter case or a closing full stop.
func (l *Labels) Lookalikes() (ids [2]string, keys [2]uint64, found bool) {
	seen := map[string]string{}
	for _, label := range slices.Sorted(maps.Keys(l.keys)) {
		plain := strings.ToLower(strings.TrimRight(label, "."))
		if other, found := seen[plain]; found {
			return [2]string{other, label}, [2]uint64{l.keys[other], l.keys[label]}, true
		}
		seen[plain] = label
	}
	return ids, keys, false
}

// Rank renumbers keys so that they compare as their ids do in natural order,
// whichever was read first.
func (l *Labels) Rank(keys []uint64) {
	ranks := make([]uint64, len(l.keys))
	for rank, label := range slices.SortedFunc(maps.Keys(l.keys), NaturalOrder) {
		ranks[l.keys[label]-firstLabel] = firstLabel + uint64(rank)
	}
	for i, key := range keys {
		if key >= firstLabel {
			keys[i] = ranks[key-firstLabel]
		}
	}
}

// NaturalOrder compares names so that shard-2 comes before shard-10.
func NaturalOrder(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		order := cmp.Compare(x[0], y[0])
		if len(restX) < len(x) && len(restY) < len(y) {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		} else {
			restX, restY = x[1:], y[1:]
		}
		if order = cmp.Or(order, cmp.Compare(min(len(restX), 1), min(len(restY), 1))); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Compare(a, b)
}
