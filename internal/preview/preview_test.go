package preview

import (
	"errors"
	"image"
	"math"
	"testing"

	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func stackOf(channels ...*volume.Volume[float32]) step.Stack {
	return step.Stack{
		Metadata: volume.Metadata{Info: channels[0].Info(), Frames: 1, Channels: len(channels)},
		Volume:   func(_, channel int) (volume.Reader, error) { return channels[channel], nil },
	}
}

func drawAll(t *testing.T, style Style, stacks ...step.Stack) *image.Gray {
	t.Helper()
	var columns [][]*Projections
	for _, stack := range stacks {
		column, err := Selection{}.Project(t.Context(), "a name that is far too long for the narrow picture under it", stack)
		if err != nil {
			t.Fatal(err)
		}
		columns = append(columns, column)
	}
	picture, err := Draw(columns, style)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// white returns the bounds of the white pixels in an area, from the area's corner.
func white(picture *image.Gray, area image.Rectangle) (bounds image.Rectangle) {
	for y := range area.Dy() {
		for x := range area.Dx() {
			if picture.GrayAt(area.Min.X+x, area.Min.Y+y) == ink {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

var corner = image.Pt(margin, margin+lineHeight)

func TestViewsHaveTrueAspectAndScale(t *testing.T) {
	v := optest.Filled[float32](volume.Shape{Z: 4, Y: 10, X: 20}, 5)
	v.Spacing = volume.Vec{Z: 1.5, Y: 0.5, X: 0.5}
	v.Set(1, 2, 15, 9)
	v.Set(0, 0, 0, float32(math.NaN()))
	v.Set(0, 0, 1, float32(math.Inf(1)))
	picture := drawAll(t, Style{Size: 200, Gamma: 1}, stackOf(v)) // 20 pixels to a micrometre
	for name, c := range map[string]struct{ area, want image.Rectangle }{
		"along z":     {image.Rect(0, 0, 200, 100), image.Rect(150, 20, 160, 30)},
		"along y":     {image.Rect(0, 104, 200, 224), image.Rect(150, 30, 160, 60)},
		"along x":     {image.Rect(204, 0, 324, 100), image.Rect(30, 20, 60, 30)},
		"bar of 2 µm": {image.Rect(0, 228, 47, 246), image.Rect(0, 6, 40, 10)},
	} {
		if got := white(picture, c.area.Add(corner)); got != c.want {
			t.Errorf("%s: white at %v, not %v", name, got, c.want)
		}
	}
}

func TestShrinkingKeepsABead(t *testing.T) {
	v := optest.Filled[float32](volume.Shape{Z: 1, Y: 320, X: 320}, 0)
	v.Set(0, 107, 213, 1)
	if got := white(drawAll(t, Style{Size: 32, Gamma: 1}, stackOf(v)), image.Rect(0, 0, 32, 32).Add(corner)); got != image.Rect(21, 10, 22, 11) {
		t.Errorf("white at %v", got)
	}
}

func TestColumnsRowsRangeAndGamma(t *testing.T) {
	dim, bright := optest.Line[float32](0, 1), optest.Line[float32](0, 4)
	for want, style := range map[uint8]Style{255: {Size: 200, Gamma: 1}, 64: {Size: 200, Gamma: 1, SameRange: true}, 128: {Size: 200, Gamma: 0.5, SameRange: true}} {
		picture := drawAll(t, style, stackOf(dim, dim), stackOf(bright))
		at := func(column, row int) uint8 {
			return picture.GrayAt(corner.X+150+column*(200+margin), corner.Y+50+row*(100+3*lineHeight+gap+margin)).Y
		}
		if got := [4]uint8{at(0, 0), at(1, 0), at(0, 1), at(1, 1)}; got != [4]uint8{want, 255, 255, paper.Y} {
			t.Errorf("%+v: the shades are %v", style, got)
		}
	}
}

func TestImagesWithoutContrastAreBlack(t *testing.T) {
	for _, value := range []float32{0, 7, float32(math.NaN())} {
		if picture := drawAll(t, Style{Size: 32, Gamma: 1}, stackOf(optest.Filled(volume.Cube(2), value))); picture.GrayAt(corner.X, corner.Y).Y != 0 {
			t.Errorf("%v everywhere is not black", value)
		}
	}
}

func TestBadSelections(t *testing.T) {
	for _, s := range []Selection{{Frame: 1}, {Frame: -1}, {Channel: "1"}, {Channel: "dapi"}} {
		if _, err := s.Project(t.Context(), "a.tif", stackOf(optest.Line[float32](1))); !errors.Is(err, volume.ErrInvalid) {
			t.Errorf("%+v: %v", s, err)
		}
	}
}
