package preview

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"github.com/voxcl/voxcl/internal/engine"
)

// Style says how projections are drawn.
type Style struct {
	// Size is the longest side of any view, in pixels.
	Size int
	// Gamma is the power that brightness is raised to: below 1 shows faint detail.
	Gamma float64
	// SameRange gives the pictures of a row one range of intensities.
	SameRange bool
}

// The layout, in pixels.
const (
	gap, margin           = 4, 12
	lineHeight, charWidth = 18, 8
	leastWidth            = 24 * charWidth // for the captions
)

var paper, ink = color.Gray{Y: 48}, color.Gray{Y: 255}

// Validate refuses a style that cannot be drawn.
func (s Style) Validate() error {
	if s.Size < 32 || s.Size > 8192 {
		return engine.Invalidf("the size is %d; it must be from 32 to 8192 pixels", s.Size)
	}
	if !(s.Gamma >= 0.05 && s.Gamma <= 20) {
		return engine.Invalidf("the gamma is %g; it must be from 0.05 to 20", s.Gamma)
	}
	return nil
}

// panel is one volume's place in the picture.
type panel struct {
	*Projections
	place image.Point // column and row
	// voxel is in micrometres if calibrated, and otherwise 1.
	voxel      [3]float64
	calibrated bool
	pixels     [3]int
	// perUnit is the pixels to a unit of voxel.
	perUnit      float64
	black, white float32
}

// Draw lays out columns of volumes. Those with a voxel size share one scale, and so
// do those without.
func Draw(columns [][]*Projections, style Style) (*image.Gray, error) {
	if err := style.Validate(); err != nil {
		return nil, err
	}
	var panels []*panel
	longest := map[bool]float64{}
	for x, column := range columns {
		for y, projections := range column {
			p := newPanel(projections)
			p.place, panels = image.Pt(x, y), append(panels, p)
			for axis, n := range engine.Axes(p.info.Shape) {
				longest[p.calibrated] = max(longest[p.calibrated], float64(n)*p.voxel[axis])
			}
		}
	}
	var widths, heights []int // of each column and row
	for _, p := range panels {
		p.scale(float64(style.Size) / longest[p.calibrated])
		widths, heights = widen(widths, p.place.X, p.size().X), widen(heights, p.place.Y, p.size().Y)
		for _, other := range panels {
			if style.SameRange && other.place.Y == p.place.Y {
				p.black, p.white = min(p.black, other.black), max(p.white, other.white)
			}
		}
	}
	const mostPixels = 1 << 28
	width, height := offset(widths), offset(heights)
	if float64(width)*float64(height) > mostPixels {
		return nil, engine.Invalidf("the picture would be %d×%d pixels: choose fewer images or a smaller size", width, height)
	}
	picture := image.NewGray(image.Rect(0, 0, width, height))
	fill(picture, picture.Rect, paper)
	for _, p := range panels {
		p.draw(picture, image.Pt(offset(widths[:p.place.X]), offset(heights[:p.place.Y])), style.Gamma)
	}
	return picture, nil
}

// widen makes room for size in the i-th of sizes, which may be the next new one.
func widen(sizes []int, i, size int) []int {
	if i == len(sizes) {
		return append(sizes, size)
	}
	sizes[i] = max(sizes[i], size)
	return sizes
}

// offset returns where the next column or row starts after those of the given sizes.
func offset(sizes []int) int {
	at := margin
	for _, size := range sizes {
		at += size + margin
	}
	return at
}

func newPanel(projections *Projections) *panel {
	spacing := projections.info.Spacing
	p := &panel{Projections: projections, voxel: [3]float64{1, 1, 1}, calibrated: spacing.Y > 0 && spacing.X > 0}
	if p.calibrated {
		if p.voxel = engine.VecAxes(spacing); spacing.Z == 0 || p.flat() {
			p.voxel[engine.Z] = spacing.X
		}
	}
	// A hot pixel must not set the contrast.
	const brightShare = 0.0001
	finite := func(view plane) []float32 {
		return slices.DeleteFunc(slices.Clone(view.samples), func(v float32) bool { return v < -math.MaxFloat32 })
	}
	if sorted := finite(p.alongZ); len(sorted) > 0 {
		slices.Sort(sorted)
		p.black, p.white = sorted[0], sorted[len(sorted)-1-int(brightShare*float64(len(sorted)))]
		if p.white == p.black {
			p.white = sorted[len(sorted)-1]
		}
		if !p.flat() {
			p.black = min(p.black, slices.Min(finite(p.alongY)), slices.Min(finite(p.alongX)))
		}
	}
	return p
}

func (p *panel) flat() bool { return p.info.Shape.Z == 1 }

func (p *panel) scale(perUnit float64) {
	p.perUnit = perUnit
	for axis, n := range engine.Axes(p.info.Shape) {
		p.pixels[axis] = max(int(math.Round(float64(n)*p.voxel[axis]*perUnit)), 1)
	}
}

// views returns the size of the three views together.
func (p *panel) views() image.Point {
	size := image.Pt(p.pixels[engine.X], p.pixels[engine.Y])
	if !p.flat() {
		size = size.Add(image.Pt(gap+p.pixels[engine.Z], gap+p.pixels[engine.Z]))
	}
	return size
}

func (p *panel) size() image.Point {
	return image.Pt(max(p.views().X, leastWidth), p.views().Y+3*lineHeight+gap)
}

func (p *panel) draw(picture *image.Gray, at image.Point, gamma float64) {
	width := p.size().X
	write(picture, at, width, p.label)
	at.Y += lineHeight
	z, y, x := p.pixels[engine.Z], p.pixels[engine.Y], p.pixels[engine.X]
	p.paint(picture, image.Rect(0, 0, x, y).Add(at), p.alongZ, gamma)
	if !p.flat() {
		p.paint(picture, image.Rect(0, y+gap, x, y+gap+z).Add(at), p.alongY, gamma)
		p.paint(picture, image.Rect(x+gap, 0, x+gap+z, y).Add(at), p.alongX, gamma)
	}
	at.Y += p.views().Y + gap
	length := roundLength(float64(width) / 4 / p.perUnit)
	bar := int(math.Round(length * p.perUnit))
	fill(picture, image.Rect(0, 6, bar, 10).Add(at), ink)
	write(picture, at.Add(image.Pt(bar+charWidth, 0)), width-bar-charWidth, p.describeBar(length))
	write(picture, at.Add(image.Pt(0, lineHeight)), width, fmt.Sprintf("%.6g to %.6g", rounded(p.black), rounded(p.white)))
}

// rounded drops the digits of an intensity that say nothing about contrast.
func rounded(v float32) float64 {
	unit := min(math.Pow(10, math.Floor(math.Log10(math.Abs(float64(v))))-2), 1)
	if unit == 0 {
		return 0
	}
	return math.Round(float64(v)/unit) * unit
}

func (p *panel) describeBar(length float64) string {
	switch {
	case !p.calibrated:
		return fmt.Sprintf("%g voxels", length)
	case !p.flat() && p.info.Spacing.Z == 0:
		return fmt.Sprintf("%g µm; z unknown", length)
	}
	return fmt.Sprintf("%g µm", length)
}

// roundLength returns the largest of 1, 2 and 5 times a power of ten that is not
// above most.
func roundLength(most float64) float64 {
	exponent := int(math.Floor(math.Log10(most)))
	for _, digit := range []float64{5, 2} {
		if length := digit * math.Pow10(exponent); length <= most {
			return length
		}
	}
	return math.Pow10(exponent)
}

// paint gives each pixel the largest sample under it, so that shrinking loses no
// bead, and enlarging invents no smoothness.
func (p *panel) paint(picture *image.Gray, area image.Rectangle, view plane, gamma float64) {
	under := func(pixel, pixels, samples int) (first, end int) {
		if pixels > samples {
			first = (2*pixel + 1) * samples / (2 * pixels)
			return first, first + 1
		}
		return pixel * samples / pixels, (pixel + 1) * samples / pixels
	}
	for y := range area.Dy() {
		top, bottom := under(y, area.Dy(), view.height)
		for x := range area.Dx() {
			left, right := under(x, area.Dx(), view.width)
			v := p.black
			for row := top; row < bottom; row++ {
				v = max(v, slices.Max(view.samples[row*view.width:][left:right]))
			}
			level := 0.0
			if p.white > p.black {
				level = min((float64(v)-float64(p.black))/(float64(p.white)-float64(p.black)), 1)
			}
			picture.SetGray(area.Min.X+x, area.Min.Y+y, color.Gray{Y: uint8(math.Round(255 * math.Pow(level, gamma)))})
		}
	}
}

func fill(picture *image.Gray, area image.Rectangle, shade color.Gray) {
	draw.Draw(picture, area, image.NewUniform(shade), image.Point{}, draw.Src)
}

// write draws a line of text. If it is too long it loses its start, since the ends
// of paths tell them apart.
func write(picture *image.Gray, at image.Point, width int, text string) {
	if letters, room := []rune(text), width/charWidth; len(letters) > room {
		text = "..." + string(letters[len(letters)-room+3:])
	}
	pen := font.Drawer{Dst: picture, Src: image.NewUniform(ink), Face: inconsolata.Regular8x16, Dot: fixed.P(at.X, at.Y+13)}
	pen.DrawString(text)
}
