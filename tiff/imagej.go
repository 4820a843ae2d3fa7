package tiff

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// settings holds the key=value lines of a description.
type settings map[string]string

func parseSettings(text string) settings {
	s := settings{}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if key, value, ok := strings.Cut(line, "="); ok {
			s[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return s
}

// parseNumber returns 0 for text that is not a finite number.
func parseNumber(text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0
	}
	return v
}

// parseCount returns a length along an axis, which is at least 1.
func parseCount(text string) int { return int(min(max(parseNumber(text), 1), math.MaxInt32)) }

func readImageJ(c *container, description string, req request) (*stack, error) {
	keys, series := parseSettings(description), likeRuns(c.images())
	if req.series > 0 {
		return readPlain(c, req)
	}
	listed, order, images := series[0], imageJOrder(keys), float64(parseCount(keys["images"]))
	if samples := listed[0].samples; samples > 1 && order.size('C') == samples && order.count() == float64(len(listed)*samples) {
		// SCIFIO counts the samples of a pixel as channels.
		order = slices.DeleteFunc(order, func(a axis) bool { return a.name == 'C' })
		images = order.count()
	}
	labelled := order.count() > 1
	if keys["images"] == "" || images == 1 && !labelled {
		images = order.count()
		if !labelled {
			images = float64(len(listed))
		}
	}
	if labelled && order.count() != images || images < float64(len(listed)) {
		return nil, c.errorf("its ImageJ metadata lists %.0f images as %v, and it has %d pages; %w", images, order, len(listed), errStale)
	}
	pages, err := listedRun(listed)
	if err == nil && images > float64(len(listed)) {
		pages, err = impliedRun(c, listed, images)
	}
	// ImageJ calls the pages of any stack slices, unless it was told otherwise.
	if err == nil && (!labelled || order.size('Z') == pages.count) {
		order, err = req.axes.fit(pages.count, 'Z', c.path)
	}
	if err != nil {
		return nil, err
	}
	s := pages.stack(order)
	s.seriesCount = len(series)
	if s.meta.Type == volume.Uint16 && keys["cf"] == "0" && parseNumber(keys["c0"]) == -32768 && parseNumber(keys["c1"]) == 1 {
		s.subtract32768()
	}
	s.meta.FrameInterval = units.Seconds(parseNumber(keys["finterval"]), cmp.Or(keys["tunit"], "s"))
	if s.meta.Spacing, err = imageJSpacing(c, keys, s.meta.Shape.Z); err != nil {
		return nil, err
	}
	info, labels, err := readImageJText(c)
	s.meta.Provenance = info
	if len(labels) == pages.count {
		s.meta.ChannelNames = channelLabels(labels, order)
	}
	return s, err
}

// imageJOrder returns the order of the pages. ImageJ's own has C fastest, then
// Z; SCIFIO and tifffile can name another.
func imageJOrder(keys settings) axes {
	fastestFirst := strings.ToUpper(keys["order"])
	sizes := map[byte]string{'C': keys["channels"], 'Z': keys["slices"], 'T': keys["frames"]}
	lengths := strings.Split(keys["lengths"], ",")
	for i, name := range strings.Split(keys["axes"], ",") {
		if i < len(lengths) && (name == "Channel" || name == "Z" || name == "Time") {
			fastestFirst += name[:1]
			sizes[name[0]] = lengths[i]
		}
	}
	var order axes
	for _, name := range []byte(fastestFirst + "CZT") {
		if size, unused := sizes[name]; unused {
			order = slices.Insert(order, 0, axis{name, parseCount(size)})
			delete(sizes, name)
		}
	}
	return order
}

func imageJSpacing(c *container, keys settings, depth int) (volume.Vec, error) {
	r, err := readResolution(c)
	unit := keys["unit"]
	spacing := volume.Vec{Y: units.Micrometres(r.y, cmp.Or(keys["yunit"], unit)), X: units.Micrometres(r.x, unit)}
	if r.unit == "inch" || r.unit == "cm" && unit != "cm" {
		spacing = r.spacing()
	}
	step, stated := keys["spacing"]
	zUnit := cmp.Or(keys["zunit"], unit)
	scales, scaleUnits := strings.Split(keys["scales"], ","), strings.Split(keys["units"], ",")
	if i := slices.Index(strings.Split(keys["axes"], ","), "Z"); i >= 0 && i < min(len(scales), len(scaleUnits)) {
		step, zUnit = scales[i], scaleUnits[i]
	} else if !stated && depth > 1 && spacing.X > 0 {
		step = "1" // ImageJ leaves out a step of 1.
	}
	spacing.Z = units.Micrometres(parseNumber(step), zUnit)
	return spacing, err
}

// subtract32768 undoes ImageJ's way of keeping signed samples as unsigned ones.
func (s *stack) subtract32768() {
	s.meta.Type, s.storedType = volume.Int16, volume.Int16.String()
	read := s.read
	s.read = func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error {
		err := read(ctx, t, c, dst, cache)
		samples := words[uint16](dst.Data)
		for i := range samples {
			samples[i] ^= 0x8000
		}
		return err
	}
}

// channelLabels returns each channel's slice label, if all its slices agree.
func channelLabels(labels []string, order axes) []string {
	names := make([]string, order.size('C'))
	for c := range names {
		names[c] = labels[order.index(0, c, 0)]
		for i := range order.size('T') * order.size('Z') {
			if labels[order.index(i/order.size('Z'), c, i%order.size('Z'))] != names[c] {
				return nil
			}
		}
	}
	return names
}

// Marks in ImageJ's private tags. The data is a header of (mark, count) pairs and
// then the blocks; the other tag has the length of the header and of each block.
const (
	imageJMagic  = 0x494a494a // "IJIJ"
	imageJInfo   = 0x696e666f // "info"
	imageJLabels = 0x6c61626c // "labl"
)

// readImageJText returns the Info property and the slice labels. As ImageJ does,
// it ignores blocks that it cannot make sense of.
func readImageJText(c *container) (info string, labels []string, err error) {
	lengths, err := c.value(c.first.find(tagImageJCounts))
	if err != nil {
		return "", nil, err
	}
	data, err := c.value(c.first.find(tagImageJData))
	nextBlock := func() (block []byte, ok bool) {
		if len(lengths) < 4 || int64(c.order.Uint32(lengths)) > int64(len(data)) {
			return nil, false
		}
		n := c.order.Uint32(lengths)
		block, data, lengths = data[:n], data[n:], lengths[4:]
		return block, true
	}
	header, _ := nextBlock()
	if len(header) < 4 {
		return "", nil, err
	}
	// tiffcp can change the file's byte order without changing that of the blocks.
	order := binary.ByteOrder(binary.BigEndian)
	if order.Uint32(header) != imageJMagic {
		order = binary.LittleEndian
	}
	if order.Uint32(header) != imageJMagic {
		return "", nil, err
	}
	for header = header[4:]; len(header) >= 8; header = header[8:] {
		for range order.Uint32(header[4:]) {
			block, ok := nextBlock()
			switch mark := order.Uint32(header); {
			case !ok || len(labels) > maxPages:
				return info, nil, err
			case mark == imageJInfo:
				info = decodeUTF16(order, block)
			case mark == imageJLabels:
				labels = append(labels, decodeUTF16(order, block))
			}
		}
	}
	return info, labels, err
}

func decodeUTF16(order binary.ByteOrder, data []byte) string {
	codes := make([]uint16, len(data)/2)
	for i := range codes {
		codes[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(codes))
}
