package tiff

import (
	"cmp"
	"slices"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

func readOME(c *container, description string, req request) (*stack, error) {
	doc, err := parseOME(c.source, description)
	if err != nil {
		return nil, err
	}
	set := &omeSet{opened: c, doc: doc, docPath: c.path, ownUUID: doc.UUID, members: map[string]*container{c.path: c}}
	if doc.BinaryOnly != nil {
		if err := set.loadMetadataFile(); err != nil {
			return nil, err
		}
	}
	if len(set.doc.Images) == 0 {
		return nil, c.errorf("its OME-XML describes no image; %w", errStale)
	}
	images, members, err := set.ownImages()
	if err == nil {
		err = req.checkSeries(c, len(images))
	}
	if err != nil {
		return nil, err
	}
	image := images[req.series]
	s, err := set.arrange(image.Pixels)
	if err != nil {
		return nil, err
	}
	px := image.Pixels
	s.seriesCount, s.meta.Provenance = len(images), image.Description
	s.files = slices.Compact(slices.Sorted(slices.Values(append(members, set.docPath))))
	if s.members, s.partial = members, len(images) < len(set.doc.Images); !s.partial {
		s.members = s.files
	}
	length := func(value, unit string) float64 { return units.Micrometres(parseNumber(value), cmp.Or(unit, "um")) }
	s.meta.Spacing = volume.Vec{
		Z: length(px.PhysicalSizeZ, px.PhysicalSizeZUnit),
		Y: length(px.PhysicalSizeY, px.PhysicalSizeYUnit),
		X: length(px.PhysicalSizeX, px.PhysicalSizeXUnit),
	}
	s.meta.FrameInterval = units.Seconds(parseNumber(px.TimeIncrement), cmp.Or(px.TimeIncrementUnit, "s"))
	for _, channel := range px.Channels {
		s.meta.ChannelNames = append(s.meta.ChannelNames, channel.Name)
	}
	return s, nil
}

// arrange finds the page of every plane of an image.
func (set *omeSet) arrange(px omePixels) (*stack, error) {
	c := set.opened
	if len(px.TiffData) == 0 && len(set.doc.Images) == 1 {
		px.TiffData = []omeTiffData{{}}
	}
	var order axes
	var first *page
	placed, assignments := map[int]*page{}, 0
	for _, data := range px.TiffData {
		pages, err := set.pagesOf(data)
		if err != nil {
			return nil, err
		}
		if len(pages) == 0 {
			continue
		}
		if first == nil {
			first = pages[0]
			if order, err = set.order(px, first); err != nil {
				return nil, err
			}
		}
		if min(data.FirstT, data.FirstC, data.FirstZ) < 0 || data.FirstT >= px.SizeT || data.FirstC >= order.size('C') || data.FirstZ >= px.SizeZ {
			return nil, c.errorf("its OME-XML places a plane at T %d, C %d, Z %d, outside %v", data.FirstT, data.FirstC, data.FirstZ, order)
		}
		start := order.index(data.FirstT, data.FirstC, data.FirstZ)
		for i, p := range pages[:min(len(pages), int(order.count())-start)] {
			placed[start+i] = p
			assignments++
		}
		if assignments > 2*len(placed) {
			return nil, c.errorf("its OME-XML places the same planes again and again")
		}
	}
	if first == nil {
		return nil, c.errorf("its OME-XML places no plane of this series in any page")
	}
	if len(placed) < int(order.count()) {
		return nil, c.errorf("planes are missing: its OME-XML describes %.0f (%v), and only %d are stored", order.count(), order, len(placed))
	}
	listed := make([]*page, len(placed))
	for i, p := range placed {
		listed[i] = p
	}
	pages, err := listedRun(listed)
	if err != nil {
		return nil, err
	}
	return pages.stack(order), nil
}

func (set *omeSet) pagesOf(data omeTiffData) ([]*page, error) {
	member, err := set.member(data.UUID)
	if err != nil {
		return nil, err
	}
	start, count := 0, len(member.pages)
	if data.IFD != nil {
		start, count = *data.IFD, 1
	}
	if stated := cmp.Or(data.PlaneCount, data.NumPlanes); stated != nil {
		count = *stated
	}
	if count == 0 {
		return nil, nil
	}
	if start < 0 || count < 0 || start > len(member.pages)-count {
		err = member.errorf("planes are missing: the OME-XML lists %d from page %d on, and the file has %d pages", count, start, len(member.pages))
		if member != set.opened {
			err = set.errMember(err)
		}
		return nil, err
	}
	return member.pages[start : start+count], nil
}

// order returns the axes of an image's pages, of which first is one.
func (set *omeSet) order(px omePixels, first *page) (axes, error) {
	c := set.opened
	if err := first.check(); err != nil {
		return nil, err
	}
	if px.SizeX != first.width || px.SizeY != first.height || px.SizeC%first.samples != 0 && px.SizeC != 1 {
		return nil, c.errorf("its OME-XML describes %d channels of %d×%d pixels, and its pages have %v; %w",
			px.SizeC, px.SizeY, px.SizeX, first.format, errStale)
	}
	if min(px.SizeT, px.SizeC, px.SizeZ) < 1 {
		return nil, c.errorf("its OME-XML gives SizeT %d, SizeC %d and SizeZ %d", px.SizeT, px.SizeC, px.SizeZ)
	}
	if !slices.Contains([]string{"XYZCT", "XYZTC", "XYCZT", "XYCTZ", "XYTZC", "XYTCZ"}, px.DimensionOrder) {
		return nil, c.errorf("its OME-XML has the unknown DimensionOrder %q", px.DimensionOrder)
	}
	sizes := map[byte]int{'T': px.SizeT, 'C': max(1, px.SizeC/first.samples), 'Z': px.SizeZ}
	var order axes
	for _, name := range slices.Backward([]byte(px.DimensionOrder[2:])) {
		order = append(order, axis{name, sizes[name]})
	}
	if order.count() > maxPages {
		return nil, c.errorf("its OME-XML describes %.0f planes, over the limit of %d", order.count(), maxPages)
	}
	return order, nil
}
