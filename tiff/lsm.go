package tiff

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// Positions in Zeiss's LSM record.
const (
	lsmRecordSize = 4
	lsmSizeZ      = 16
	lsmSizeC      = 20
	lsmSizeT      = 24
	lsmVoxelX     = 40
	lsmVoxelY     = 48
	lsmVoxelZ     = 56
	lsmScanType   = 88
	lsmColours    = 108
	lsmInterval   = 112
	lsmPositions  = 264
	lsmTiles      = 268
	lsmBytes      = 272
)

// locateLSMBits mends the BitsPerSample of old two-channel files, which keep the
// values at an offset although they would fit in the entry.
func (p *parser) locateLSMBits(e entry) entry {
	if e.kind != typeShort || e.count != 2 {
		return e
	}
	if slot := p.read(e.offset, 4); slot != nil {
		usual := func(bits uint16) bool { return bits == 8 || bits == 16 || bits == 32 }
		if !usual(p.order.Uint16(slot)) || !usual(p.order.Uint16(slot[2:])) {
			e.offset = int64(p.order.Uint32(slot))
		}
	}
	return e
}

// readLSM reads a Zeiss LSM file. Each stage position or mosaic tile is a series.
func readLSM(c *container, req request) (*stack, error) {
	stored, err := c.value(c.first.find(tagLSM))
	if err != nil {
		return nil, err
	}
	le := binary.LittleEndian
	if len(stored) < lsmScanType+2 {
		return nil, c.errorf("its LSM record has only %d bytes", len(stored))
	}
	record := make([]byte, lsmBytes) // older records are shorter
	copy(record, stored[:min(int64(len(stored)), max(int64(le.Uint32(stored[lsmRecordSize:])), lsmScanType+2))])
	count := func(at int) int { return max(1, int(int32(le.Uint32(record[at:])))) }
	double := func(at int) float64 { return math.Float64frombits(le.Uint64(record[at:])) }

	const stackScan, planeSeries, stackSeries = 0, 3, 6
	if scan := le.Uint16(record[lsmScanType:]); scan != stackScan && scan != planeSeries && scan != stackSeries {
		return nil, c.errorf("LSM scan type %d (a line, point or spline scan) is not supported; %w", scan, errStale)
	}
	listed, order := c.images(), axes{{'T', count(lsmSizeT)}, {'Z', count(lsmSizeZ)}}
	if listed[0].samples == 1 {
		order = append(order, axis{'C', count(lsmSizeC)})
	}
	seriesCount := float64(count(lsmPositions)) * float64(count(lsmTiles))
	if seriesCount*order.count() != float64(len(listed)) {
		return nil, c.errorf("its LSM record lists %.0f images, and it has %d pages; %w", seriesCount*order.count(), len(listed), errStale)
	}
	if err := req.checkSeries(c, int(seriesCount)); err != nil {
		return nil, err
	}
	// With two of these above 1, the data is not in the order of the pages.
	if longest := max(count(lsmPositions), count(lsmTiles), count(lsmSizeT)); c.size() > math.MaxUint32 &&
		float64(longest) != seriesCount*float64(count(lsmSizeT)) {
		return nil, c.errorf("an LSM file above 4 GiB that combines positions, tiles or time points is not supported")
	}
	mendLSMStrips(c, listed)
	pages, err := listedRun(listed[req.series*int(order.count()):][:int(order.count())])
	if err != nil {
		return nil, err
	}
	s := pages.stack(order)
	s.seriesCount = int(seriesCount)
	s.meta.Spacing = volume.Vec{
		Z: units.Micrometres(double(lsmVoxelZ), "m"), Y: units.Micrometres(double(lsmVoxelY), "m"), X: units.Micrometres(double(lsmVoxelX), "m"),
	}
	s.meta.FrameInterval = units.Seconds(double(lsmInterval), "s")
	if at := le.Uint32(record[lsmColours:]); at != 0 {
		s.meta.ChannelNames, err = readLSMNames(c, int64(at))
	}
	return s, err
}

// mendLSMStrips undoes two habits of the format: offsets wrap at 4 GiB, and the
// byte count of a compressed strip is its size before compression.
func mendLSMStrips(c *container, pages []*page) {
	var wrap, previous int64
	for _, p := range pages {
		for i, offset := range p.offsets {
			if c.size() > math.MaxUint32 && offset < previous {
				wrap += 1 << 32
			}
			previous, p.offsets[i] = offset, offset+wrap
			if p.compression == lzwCode && i < len(p.counts) {
				// LZW at most doubles data, and decoding stops when the strip is full.
				p.counts[i] = max(1, min(2*min(p.counts[i], c.size()<<12)+16, c.size()-p.offsets[i]))
			}
		}
	}
}

func readLSMNames(c *container, offset int64) ([]string, error) {
	const what = "the LSM channel names"
	le := binary.LittleEndian
	header, err := c.bytesAt(offset, 24, what)
	if err != nil {
		return nil, err
	}
	size, count, start := int64(le.Uint32(header)), int64(le.Uint32(header[8:])), int64(le.Uint32(header[16:]))
	if start >= size || count > maxSamples {
		return nil, nil
	}
	data, err := c.bytesAt(offset+start, size-start, what)
	var names []string
	for int64(len(names)) < count && len(data) >= 4 && int64(le.Uint32(data)) <= int64(len(data)-4) {
		end := 4 + int(le.Uint32(data))
		names, data = append(names, strings.TrimSpace(decodeText(data[4:end]))), data[end:]
	}
	return names, err
}
