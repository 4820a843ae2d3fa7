package tiff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// An omeSet is the files that one OME-XML document describes.
type omeSet struct {
	opened   *container
	doc      *omeXML
	docPath  string
	ownUUID  string
	oneFile  bool // every plane is in the opened file, whatever it is now called
	members  map[string]*container
	uuidName map[string]string
}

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

// sibling returns the path of a file that the XML names.
func (set *omeSet) sibling(name string) (string, error) {
	local := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsLocal(local) {
		return "", set.opened.errorf("its OME-XML names the file %q, which is not inside its folder", name)
	}
	return filepath.Join(filepath.Dir(set.opened.path), local), nil
}

func (set *omeSet) errMember(err error) error {
	return fmt.Errorf("%w (%s needs that file: they belong to one OME-TIFF set)", err, set.opened.path)
}

// loadMetadataFile follows BinaryOnly to a TIFF file or a companion XML file.
func (set *omeSet) loadMetadataFile() (err error) {
	pointer := set.doc.BinaryOnly
	if set.docPath, err = set.sibling(pointer.MetadataFile); err != nil {
		return err
	}
	src, err := openSource(set.docPath)
	if err != nil {
		return set.errMember(err)
	}
	defer src.park()
	whole := entry{kind: typeASCII, count: src.size()}
	holder := &container{source: src}
	if _, notTIFF := holder.parseHeader(); notTIFF == nil {
		if err := holder.parse(); err != nil {
			return set.errMember(err)
		}
		whole, set.members[set.docPath] = holder.first.find(tagDescription), holder
	}
	text, err := holder.text(whole)
	if err == nil {
		set.doc, err = parseOME(src, text)
	}
	if err == nil && differ(pointer.UUID, set.doc.UUID) {
		err = src.errorf("its UUID shows that it is from another acquisition")
	}
	if err != nil {
		return set.errMember(err)
	}
	return nil
}

// differ reports whether two UUIDs are both given, and are not the same.
func differ(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	return a != "" && b != "" && !strings.EqualFold(a, b)
}

// ownImages returns the images that have planes in the opened file, those that share
// a file with them in turn, and the sorted paths of these files. So where each
// stage position has files of its own, a file stands for its own position.
func (set *omeSet) ownImages() (images []omeImage, paths []string, err error) {
	holders, err := set.holders()
	if err != nil {
		return nil, nil, err
	}
	held := map[string][]int{}
	for i, files := range holders {
		for _, path := range files {
			held[path] = append(held[path], i)
		}
	}
	if held[set.opened.path] == nil {
		return nil, nil, set.opened.errorf("its OME-XML places every plane in other files: it may have been renamed; %w", errStale)
	}
	paths = []string{set.opened.path}
	reached, own := map[string]bool{set.opened.path: true}, make([]bool, len(holders))
	for next := 0; next < len(paths); next++ {
		for _, image := range held[paths[next]] {
			if own[image] {
				continue
			}
			own[image] = true
			for _, path := range holders[image] {
				if !reached[path] {
					reached[path], paths = true, append(paths, path)
				}
			}
		}
	}
	for i, image := range set.doc.Images {
		if own[i] {
			images = append(images, image)
		}
	}
	slices.Sort(paths)
	return images, paths, nil
}

// holders returns the files that have planes of each image.
func (set *omeSet) holders() ([][]string, error) {
	names := map[string]bool{}
	set.uuidName = map[string]string{}
	for _, image := range set.doc.Images {
		for _, data := range image.Pixels.TiffData {
			if names[data.UUID.FileName] = true; data.UUID.FileName != "" {
				set.uuidName[data.UUID.UUID] = data.UUID.FileName
			}
		}
	}
	// Micro-Manager gives the document no UUID by which to know a renamed file.
	set.oneFile = set.ownUUID == "" && len(names) == 1 && set.docPath == set.opened.path
	holders := make([][]string, len(set.doc.Images))
	for i, image := range set.doc.Images {
		seen := map[omeFile]bool{}
		for _, data := range image.Pixels.TiffData {
			if seen[data.UUID] {
				continue
			}
			path, err := set.pathOf(data.UUID)
			if err != nil {
				return nil, err
			}
			seen[data.UUID], holders[i] = true, append(holders[i], path)
		}
		if holders[i] == nil {
			holders[i] = []string{set.docPath}
		}
	}
	return holders, nil
}

func (set *omeSet) pathOf(file omeFile) (string, error) {
	uuid := strings.TrimSpace(file.UUID)
	switch {
	case set.oneFile || uuid != "" && strings.EqualFold(uuid, set.ownUUID):
		return set.opened.path, nil
	case uuid == "" && file.FileName == "" || uuid != "" && strings.EqualFold(uuid, set.doc.UUID):
		return set.docPath, nil
	}
	name := cmp.Or(file.FileName, set.uuidName[file.UUID])
	if name == "" {
		return "", set.opened.errorf("its OME-XML puts planes in the file with UUID %q, and gives no name for it", uuid)
	}
	return set.sibling(name)
}

func (set *omeSet) member(file omeFile) (*container, error) {
	path, err := set.pathOf(file)
	if err != nil {
		return nil, err
	}
	if c := set.members[path]; c != nil {
		if c == set.opened && differ(file.UUID, set.ownUUID) && path != set.docPath {
			return nil, c.errorf("its UUID is not the one that %s lists for it", set.docPath)
		}
		return c, nil
	}
	c, err := openContainer(path)
	if err != nil {
		return nil, set.errMember(err)
	}
	defer c.park()
	// The root element is enough, and the whole document can be huge.
	start := c.first.find(tagDescription)
	start.count = min(start.count, 4096)
	text, err := c.text(start)
	if uuid, _ := omeRoot(text); err == nil && differ(uuid, file.UUID) {
		err = c.errorf("its UUID shows that it is from another acquisition")
	}
	if err != nil {
		return nil, set.errMember(err)
	}
	set.members[path] = c
	return c, nil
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
