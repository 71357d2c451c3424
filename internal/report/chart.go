package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes are in points.
const (
	chartWidth, chartHeight = 330, 200
	rowHeight               = 31
)

// palette starts with the colour of the base. Its first seven stay apart under common colour blindness.
var palette = []color.NRGBA{
	{60, 66, 77, 255}, {0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {213, 94, 0, 255},
	{204, 121, 167, 255}, {86, 180, 233, 255}, {117, 80, 180, 255}, {140, 86, 75, 255}, {160, 170, 30, 255},
}

var faint = color.Gray{225}

// legendEntry names a colour.
type legendEntry struct {
	Name  string
	color color.NRGBA
}

// Color is the colour as CSS.
func (e legendEntry) Color() string {
	return fmt.Sprintf("#%02x%02x%02x", e.color.R, e.color.G, e.color.B)
}

func withAlpha(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

// chart is one plot. A page gives it a caption and a legend; as a file it draws its own.
type chart struct {
	Title  string
	key    string
	legend []legendEntry
	plot   *plot.Plot
	height vg.Length
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newChart(key, title, xLabel string) *chart {
	p := plot.New()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(9), sans(9)
		axis.Label.TextStyle.Color, axis.Tick.Label.Color = color.Gray{90}, color.Gray{60}
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Tick.Marker = faint, faint, 3, plot.TickerFunc(roundTicks)
	}
	p.X.Label.Text = xLabel
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = faint, faint
	p.Add(grid)
	return &chart{Title: title, key: key, plot: p, height: chartHeight}
}

// roundTicks marks multiples of 1, 2 or 5 times a power of ten. The library's own often leaves an axis with two labels.
func roundTicks(low, high float64) []plot.Tick {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	var ticks []plot.Tick
	for i, first := 0.0, math.Ceil(low/step); i < 8 && (first+i)*step <= high; i++ {
		value := (first + i) * step
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 7, 64)})
	}
	return ticks
}

func (c *chart) addLine(points plotter.XYs, ink color.Color, width vg.Length) {
	c.plot.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink, Width: width}})
}

func (c *chart) addDots(points plotter.XYs, ink color.Color, radius vg.Length) {
	c.plot.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}})
}

// addBand fills the space between two lines.
func (c *chart) addBand(lower, upper plotter.XYs, ink color.Color) {
	back := slices.Clone(upper)
	slices.Reverse(back)
	c.plot.Add(&plotter.Polygon{XYs: []plotter.XYs{slices.Concat(lower, back)}, Color: ink})
}

// nameRows replaces the y axis with a name above each of the rows at 0, −1, −2 and so on.
func (c *chart) nameRows(names []string) {
	labels := &plotter.Labels{Labels: names, Offset: vg.Point{Y: 6}}
	for i := range names {
		labels.XYs = append(labels.XYs, plotter.XY{X: c.plot.X.Min, Y: -float64(i)})
		labels.TextStyle = append(labels.TextStyle, text.Style{Color: color.Gray{60}, Font: sans(9), Handler: c.plot.TextHandler})
	}
	c.plot.Add(labels)
	c.plot.HideY()
	c.plot.Y.Min, c.plot.Y.Max = 0.6-float64(len(names)), 0.6
	c.height = vg.Length(len(names)+1) * rowHeight
}

// SVG is the plot for a page. The SVG writer escapes the text in it.
func (c *chart) SVG() template.HTML {
	canvas := vgsvg.New(chartWidth, c.height)
	c.plot.Draw(draw.Crop(draw.New(canvas), 0, -8, 0, -6))
	return template.HTML(svgText(canvas))
}

// standalone is the plot as a file, with its title above and its legend below.
func (c *chart) standalone(subject string) string {
	const width, margin = 1.3 * chartWidth, 8
	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.Left, legend.Padding, legend.XOffs = sans(9), true, 3, 5*margin
	for _, entry := range c.legend {
		legend.Add(entry.Name, &plotter.Line{LineStyle: draw.LineStyle{Color: entry.color, Width: 2}})
	}
	below := vg.Length(len(c.legend))*13 + margin
	canvas := vgsvg.New(width, c.height+below+3*margin)
	whole, titled := draw.New(canvas), *c.plot
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	titled.Title.Text, titled.Title.TextStyle.Font, titled.Title.Padding = subject+": "+c.Title, sans(11), margin
	titled.Draw(draw.Crop(whole, margin, -2*margin, below, -margin))
	legend.Draw(draw.Crop(whole, 0, 0, margin/2, 0))
	return svgText(canvas)
}

var (
	longDecimals = regexp.MustCompile(`(\.\d)\d+`)
	pathData     = regexp.MustCompile(` d="[^"]*"`)
)

// svgText drops the XML prologue and digits too fine to see, and names fonts that every system has.
func svgText(canvas *vgsvg.Canvas) string {
	var file strings.Builder
	_, _ = canvas.WriteTo(&file) // A strings.Builder cannot fail.
	_, svg, _ := strings.Cut(file.String(), "<svg")
	svg = pathData.ReplaceAllStringFunc("<svg"+svg, func(path string) string {
		return longDecimals.ReplaceAllString(path, "$1")
	})
	return strings.ReplaceAll(svg, `"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,sans-serif;`)
}
