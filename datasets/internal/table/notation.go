package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Notation is how a file writes numbers.
type Notation int

const (
	// LikelyPoint reads 1.234 with a decimal point, but will not guess what 1,234 means.
	LikelyPoint Notation = iota
	// Undecided reads only numbers that mean the same either way.
	Undecided
	// Point has a decimal point, and may group thousands with commas.
	Point
	// Comma has a decimal comma, and may group thousands with points.
	Comma
)

var (
	errNotNumber = errors.New("which is not a number. Correct it, pass --missing drop if it stands for a missing value, or choose other columns (categories and discrete actions are not supported)")
	errOpenMark  = errors.New("whose mark could be a decimal mark or group thousands. Pass --decimal point or --decimal comma")
	errOtherMark = errors.New("whose decimal mark differs from the rest of the file. Correct it, or pass --decimal point or --decimal comma")

	groupedByCommas = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}((,\d{2})*|([, '’]\d{3})*)[, '’]\d{3}(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([. '’]\d{3})+(,\d*)?$`)
	withoutCommas   = strings.NewReplacer(",", "", " ", "", "'", "", "’", "")
	withoutPoints   = strings.NewReplacer(".", "", " ", "", "'", "", "’", "", ",", ".")
)

// Parse reads a number or a truth value. The usual ways to write a missing value give NaN.
func (n Notation) Parse(text string) (float64, error) {
	if value, ok := n.plain(text); ok {
		return value, nil
	}
	text = strings.TrimSpace(text)
	if value, ok := word(text); ok {
		return value, nil
	}
	text = withPlainSign(text)
	point, isPoint := withPoint(text)
	comma, isComma := withComma(text)
	switch {
	case !isPoint && !isComma:
		return 0, errNotNumber
	case n == Point && !isPoint, n == Comma && !isComma:
		return 0, errOtherMark
	case n == Comma, !isPoint:
		return comma, nil
	case n == Point, !isComma, point == comma, n == LikelyPoint && !strings.Contains(text, ","):
		return point, nil
	}
	return 0, errOpenMark
}

// plain is the fast path, for text that starts as a number does.
func (n Notation) plain(text string) (float64, bool) {
	switch {
	case text == "" || text[0] > '9' || n == Undecided:
		return 0, false
	case n == Comma:
		if value, ok := shortDecimal(text, ','); ok {
			return value, true
		}
		return plainComma(text)
	}
	if value, ok := shortDecimal(text, '.'); ok {
		return value, true
	}
	return parseFloat(text)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// shortDecimal reads up to 15 digits with no exponent, which is most of the work in a CSV file.
// The digits and the power of ten are both exact in float64, so one division rounds as strconv does.
func shortDecimal(text string, mark byte) (float64, bool) {
	negative := 0
	if text[0] == '-' {
		negative = 1
	}
	if text = text[negative:]; len(text) == 0 || len(text) > len(powersOfTen) {
		return 0, false
	}
	whole, decimals := int64(0), 0
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			whole = whole*10 + int64(digit)
		} else if text[i] == mark && decimals == 0 && i < len(text)-1 {
			decimals = len(text) - 1 - i
		} else {
			return 0, false
		}
	}
	return float64(whole) / powersOfTen[decimals] * float64(1-2*negative), true
}

// Evidence returns Point or Comma if text is a number in that notation only, and otherwise Undecided.
func Evidence(text string) Notation {
	text = withPlainSign(strings.TrimSpace(text))
	_, isPoint := withPoint(text)
	_, isComma := withComma(text)
	switch {
	case isPoint == isComma:
		return Undecided
	case isPoint:
		return Point
	}
	return Comma
}

// IsNumber reports whether text is a number in some notation.
func IsNumber(text string) bool {
	_, err := Undecided.Parse(text)
	return !errors.Is(err, errNotNumber) && strings.ContainsAny(text, digits)
}

func word(text string) (float64, bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "wahr", "vrai":
		return 1, true
	case "false", "f", "no", "n", "off", "falsch", "faux":
		return 0, true
	case "", "-", "?", "na", "n/a", "<na>", "nan", "-nan", "nat", "null", "none", `\n`, "#n/a", "#value!", "#div/0!", "#num!", "#ref!":
		return math.NaN(), true
	}
	return 0, false
}

// withPlainSign rewrites typographic digits, spaces and minus signs, and accountants' negatives.
func withPlainSign(text string) string {
	text = strings.Replace(norm.NFKC.String(text), "−", "-", 1)
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		return "-" + text[1:len(text)-1]
	}
	if rest, found := strings.CutSuffix(text, "-"); found {
		return "-" + rest
	}
	return text
}

func withPoint(text string) (float64, bool) {
	if value, ok := parseFloat(text); ok || !groupedByCommas.MatchString(text) {
		return value, ok
	}
	return parseFloat(withoutCommas.Replace(text))
}

func withComma(text string) (float64, bool) {
	if value, ok := plainComma(text); ok || !groupedByPoints.MatchString(text) {
		return value, ok
	}
	return parseFloat(withoutPoints.Replace(text))
}

func plainComma(text string) (float64, bool) {
	if strings.IndexByte(text, '.') >= 0 {
		return 0, false
	}
	mark := strings.IndexByte(text, ',')
	if mark < 0 {
		return parseFloat(text)
	}
	return parseFloat(text[:mark] + "." + text[mark+1:])
}

// parseFloat gives infinity for a number beyond float64. It refuses Go's 1_000, which in a log is a label.
func parseFloat(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, (err == nil || math.IsInf(value, 0)) && strings.IndexByte(text, '_') < 0
}
