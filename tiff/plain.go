package tiff

import (
	"errors"
	"math"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// likeRuns splits pages wherever the size or type changes.
func likeRuns(pages []*page) [][]*page {
	var runs [][]*page
	start := 0
	for i := 1; i <= len(pages); i++ {
		if i == len(pages) || !pages[i].sameImage(pages[start].format) {
			runs, start = append(runs, pages[start:i]), i
		}
	}
	return runs
}

// readPlain reads unlabelled pages. Each run of like pages is a series.
func readPlain(c *container, req request) (*stack, error) {
	series := likeRuns(c.images())
	if err := req.checkSeries(c, len(series)); err != nil {
		return nil, err
	}
	pages, err := listedRun(series[req.series])
	if err != nil {
		return nil, err
	}
	order, err := req.axes.fit(pages.count, 'Z', c.path)
	if err != nil {
		return nil, err
	}
	s := pages.stack(order)
	s.seriesCount = len(series)
	s.meta.Spacing, err = resolutionAt(c, series[req.series][0])
	return s, err
}

// resolution is what the resolution tags say.
type resolution struct {
	y, x float64 // the size of a pixel, 0 or infinite if unknown
	unit string  // "inch", "cm", or "" if the tag is absent or names none
}

func readResolution(c *container) (resolution, error) {
	xPixels, xLength, errX := c.number(tagXResolution)
	yPixels, yLength, errY := c.number(tagYResolution)
	unit, _, errUnit := c.number(tagResolutionUnit)
	return resolution{yLength / yPixels, xLength / xPixels, map[float64]string{2: "inch", 3: "cm"}[unit]}, errors.Join(errX, errY, errUnit)
}

// spacing returns the pixel size, unless it is a resolution for printing.
func (r resolution) spacing() volume.Vec {
	size := volume.Vec{Y: units.Micrometres(r.y, r.unit), X: units.Micrometres(r.x, r.unit)}
	dpi := 25400 / max(size.X, size.Y)
	for _, usual := range []float64{720, 1200, 1440, 2400, 4800} {
		if dpi < 601 || math.Abs(dpi-usual) < 0.1 {
			return volume.Vec{}
		}
	}
	return size
}

// resolutionAt returns the pixel size in the resolution tags of one page.
func resolutionAt(c *container, p *page) (volume.Vec, error) {
	tags := parser{container: c, budget: math.MaxInt64}
	if tags.readIFD(p.ifdOffset); tags.err != nil {
		return volume.Vec{}, tags.err
	}
	atPage := *c
	atPage.first = tags.ifd
	r, err := readResolution(&atPage)
	if !tags.ifd.has(tagResolutionUnit) {
		r.unit = "inch"
	}
	return r.spacing(), err
}
