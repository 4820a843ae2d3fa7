package tiff

import (
	"encoding/binary"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

func stkFraction(data []byte) float64 {
	return float64(int32(binary.LittleEndian.Uint32(data))) / float64(binary.LittleEndian.Uint32(data[4:]))
}

// readSTK reads a MetaMorph stack: one IFD, and planes back to back.
func readSTK(c *container, req request) (*stack, error) {
	// Whatever its type says, the tag has a Z step, a day and a time of day in
	// milliseconds, and two more numbers, for each plane.
	const recordBytes = 24
	tag, listed := c.first.find(tagSTKPlanes), c.images()
	if tag.count == 1 && len(listed) > 1 { // saved as a multi-page TIFF
		s, err := readPlain(c, req)
		if err == nil {
			s.meta.Spacing, _, err = readSTKCalibration(c)
		}
		return s, err
	}
	if err := req.checkSeries(c, 1); err != nil {
		return nil, err
	}
	records, err := c.bytesAt(tag.offset, tag.count*recordBytes, "the STK plane list")
	if err != nil {
		return nil, err
	}
	pages, err := listedRun(listed)
	switch {
	case err != nil || tag.count == int64(len(listed)):
	case tag.count < int64(len(listed)):
		err = c.errorf("its STK metadata lists %d planes, and it has %d pages; %w", tag.count, len(listed), errStale)
	case pages.compression != uncompressed:
		err = c.errorf("a compressed STK stack is not supported")
	default:
		pages, err = impliedRun(c, listed, float64(tag.count))
	}
	if err != nil {
		return nil, err
	}
	seconds := func(record []byte) float64 {
		le := binary.LittleEndian
		return (float64(le.Uint32(record[8:]))-float64(le.Uint32(records[8:])))*86400 +
			(float64(le.Uint32(record[12:]))-float64(le.Uint32(records[12:])))/1000
	}
	step, duration := units.Micrometres(stkFraction(records), "um"), seconds(records[len(records)-recordBytes:])
	along := byte('Z')
	if step == 0 && duration > 0 {
		along = 'T'
	}
	order, err := req.axes.fit(pages.count, along, c.path)
	if err != nil {
		return nil, err
	}
	s := pages.stack(order)
	if frames := s.meta.Frames; frames > 1 {
		s.meta.FrameInterval = units.Seconds(seconds(records[order.offset('T', frames-1)*recordBytes:])/float64(frames-1), "s")
	}
	var calibrated bool
	if s.meta.Spacing, calibrated, err = readSTKCalibration(c); calibrated || step != 1 {
		s.meta.Spacing.Z = step // An uncalibrated stack has a step of 1 plane.
	}
	return s, err
}

func readSTKCalibration(c *container) (spacing volume.Vec, calibrated bool, err error) {
	const idCalibrated, idX, idY, idUnit = 3, 4, 5, 6
	const what = "the STK calibration"
	le, tag := binary.LittleEndian, c.first.find(tagSTKSettings)
	if tag.kind != typeLong || tag.count < 2 {
		return spacing, false, nil
	}
	pairs, err := c.bytesAt(tag.offset, 8*tag.count, what)
	values := map[uint32]int64{}
	for ; len(pairs) > 0; pairs = pairs[8:] {
		values[le.Uint32(pairs)] = int64(le.Uint32(pairs[4:]))
	}
	if err != nil || values[idCalibrated] == 0 || values[idX] == 0 || values[idY] == 0 || values[idUnit] == 0 {
		return spacing, false, err
	}
	read := func(offset, length int64) []byte {
		data := make([]byte, length)
		if err == nil {
			var stored []byte
			stored, err = c.bytesAt(offset, length, what)
			copy(data, stored)
		}
		return data
	}
	unit := decodeText(read(values[idUnit]+4, int64(min(le.Uint32(read(values[idUnit], 4)), 32))))
	spacing.Y = units.Micrometres(stkFraction(read(values[idY], 8)), unit)
	spacing.X = units.Micrometres(stkFraction(read(values[idX], 8)), unit)
	return spacing, spacing.X > 0, err
}

// readMetaSeries reads MetaMorph's later format: plain pages, each with XML.
func readMetaSeries(c *container, req request) (*stack, error) {
	s, err := readPlain(c, req)
	if err != nil {
		return nil, err
	}
	pages := likeRuns(c.images())[req.series]
	first, err := metaSeriesProperties(c, pages[0])
	if err != nil {
		return nil, err
	}
	s.meta.Spacing = volume.Vec{}
	if unit := first["spatial-calibration-units"]; first["spatial-calibration-state"] != "off" {
		s.meta.Spacing.Y = units.Micrometres(parseNumber(first["spatial-calibration-y"]), unit)
		s.meta.Spacing.X = units.Micrometres(parseNumber(first["spatial-calibration-x"]), unit)
	}
	if depth := s.meta.Shape.Z; depth > 1 && depth == len(pages) {
		last, err := metaSeriesProperties(c, pages[depth-1])
		if err != nil {
			return nil, err
		}
		if from, to := first["z-position"], last["z-position"]; from != "" && to != "" {
			s.meta.Spacing.Z = units.Micrometres((parseNumber(to)-parseNumber(from))/float64(depth-1), "um")
		}
	}
	return s, nil
}

func metaSeriesProperties(c *container, p *page) (settings, error) {
	text, err := c.text(p.description)
	if err != nil || text == "" {
		return nil, err
	}
	var doc struct {
		Properties []struct {
			ID    string `xml:"id,attr"`
			Value string `xml:"value,attr"`
		} `xml:"PlaneInfo>prop"`
	}
	decoder := newXMLDecoder(text)
	decoder.Strict = false // users' notes go into it unescaped
	if err := decoder.Decode(&doc); err != nil {
		return nil, p.errorf("its MetaSeries XML is damaged: %w; %w", err, errStale)
	}
	properties := settings{}
	for _, property := range doc.Properties {
		properties[property.ID] = property.Value
	}
	return properties, nil
}
