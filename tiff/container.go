package tiff

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// A container is the structure of one TIFF file, before any meaning is given to
// its pages.
type container struct {
	*source
	order binary.ByteOrder
	// word is the size of offsets and counts: 4, or 8 in BigTIFF.
	word  int64
	head  []byte
	pages []*page
	// first is the IFD of the first page that is not a thumbnail.
	first ifd
}

// openContainer reads every IFD. It leaves the file open.
func openContainer(path string) (*container, error) {
	src, err := openSource(path)
	if err != nil {
		return nil, err
	}
	c := &container{source: src}
	if err := c.parse(); err != nil {
		src.park()
		return nil, err
	}
	return c, nil
}

var otherFormats = []struct{ magic, name string }{
	{"\x89PNG", "a PNG image"}, {"\xff\xd8\xff", "a JPEG image"}, {"GIF8", "a GIF image"},
	{"\x89HDF", "an HDF5 file"}, {"ZISRAW", "a Zeiss CZI file"}, {"\xda\xce\xbe\x0a", "a Nikon ND2 file"},
	{"PK\x03\x04", "a ZIP archive"}, {"\x1f\x8b", "a gzip archive"},
	{"version https://git-lfs", "a Git LFS pointer"}, {"\x00\x05\x16\x07", "a macOS side file"},
}

// parseHeader returns the offset of the first IFD.
func (c *container) parseHeader() (offset int64, err error) {
	if c.size() == 0 {
		return 0, c.errorf("the file is empty")
	}
	if c.head, err = c.bytesAt(0, min(c.size(), 32), "the header"); err != nil {
		return 0, err
	}
	switch string(c.head[:min(4, len(c.head))]) {
	case "II*\x00":
		c.order, c.word = binary.LittleEndian, 4
	case "MM\x00*":
		c.order, c.word = binary.BigEndian, 4
	case "II+\x00":
		c.order, c.word = binary.LittleEndian, 8
	case "MM\x00+":
		c.order, c.word = binary.BigEndian, 8
	default:
		for _, other := range otherFormats {
			if bytes.HasPrefix(c.head, []byte(other.magic)) {
				return 0, c.errorf("it is %s, not a TIFF file", other.name)
			}
		}
		return 0, c.errorf("it is not a TIFF file")
	}
	if c.size() < 2*c.word {
		return 0, c.errCutOff("the header")
	}
	return int64(unsigned(c.order, c.head[c.word:2*c.word])), nil
}

func (c *container) parse() error {
	offset, err := c.parseHeader()
	if err != nil {
		return err
	}
	p := &parser{container: c, budget: 4*c.size() + 1<<20}
	seen := map[int64]bool{}
	for offset != 0 {
		if seen[offset] {
			return c.errorf("its pages form a loop")
		}
		if len(c.pages) == maxPages {
			return c.errorf("it has more than the limit of %d pages", maxPages)
		}
		seen[offset] = true
		next := p.readIFD(offset)
		page := p.readPage(offset)
		if p.err != nil {
			return p.err
		}
		if c.first == nil && !page.thumbnail {
			c.first = slices.Clone(p.ifd)
		}
		c.pages = append(c.pages, page)
		offset = next
	}
	if len(c.pages) == 0 {
		return c.errorf("it has no pages: writing it never finished")
	}
	if c.first == nil { // such as one level cut from a pyramid
		p.readIFD(c.pages[0].ifdOffset)
		c.first = p.ifd
		for _, page := range c.pages {
			page.thumbnail = false
		}
	}
	return p.err
}

// images returns the pages that are not thumbnails.
func (c *container) images() []*page {
	return slices.DeleteFunc(slices.Clone(c.pages), func(p *page) bool { return p.thumbnail })
}

func (c *container) value(e entry) ([]byte, error) {
	if e.count == 0 {
		return nil, nil
	}
	return c.bytesAt(e.offset, e.length(), fmt.Sprintf("tag %d", e.tag))
}

func (c *container) text(e entry) (string, error) {
	data, err := c.value(e)
	return decodeText(data), err
}

// number returns the first value of a numeric tag of the first page, or 0.
// It returns a fraction, so that its reciprocal is rounded only once.
func (c *container) number(tag uint16) (numerator, denominator float64, err error) {
	e := c.first.find(tag)
	e.count = min(e.count, 1)
	data, err := c.value(e)
	switch {
	case err != nil || len(data) == 0:
		return 0, 1, err
	case e.kind == typeRational || e.kind == typeSRational:
		return float64(c.order.Uint32(data)), float64(c.order.Uint32(data[4:])), nil
	case e.kind == typeFloat:
		return float64(math.Float32frombits(c.order.Uint32(data))), 1, nil
	case e.kind == typeDouble:
		return math.Float64frombits(c.order.Uint64(data)), 1, nil
	}
	return float64(unsigned(c.order, data)), 1, nil
}

// A parser walks the IFDs. After its first error it returns zeros.
type parser struct {
	*container
	ifd ifd
	err error
	// window is the part of the file read last. An IFD's values are mostly near it.
	window   []byte
	windowAt int64
	// budget is the bytes still to be parsed. It keeps pages that share or overlap
	// their tables from costing more than the file's size justifies.
	budget int64
	chunks int64
}

// read returns bytes that are valid until the next read.
func (p *parser) read(offset, length int64) []byte {
	const windowBytes = 1024
	switch p.budget -= length; {
	case p.err != nil:
	case !p.holds(offset, length):
		p.err = p.errCutOff(fmt.Sprintf("the tags of page %d", len(p.pages)))
	case p.budget < 0:
		p.err = p.errorf("its pages claim more tables than the file can hold")
	case offset < p.windowAt || offset+length > p.windowAt+int64(len(p.window)):
		n := int(min(max(length, windowBytes), p.size()-offset))
		p.window, p.windowAt = slices.Grow(p.window[:0], n)[:n], offset
		p.err = handle{p.source, p.file}.readAt(p.window, offset)
	}
	if p.err != nil {
		return nil
	}
	return p.window[offset-p.windowAt:][:length]
}

// readIFD sets p.ifd and returns the offset of the next one.
func (p *parser) readIFD(offset int64) int64 {
	p.ifd = p.ifd[:0]
	countBytes, entryBytes := countSize(p.word), 4+2*p.word
	data := p.read(offset, countBytes)
	if data == nil {
		return 0
	}
	count := unsigned(p.order, data)
	if count == 0 || count > maxTags {
		p.err = p.errorf("the file is damaged or unfinished: page %d claims %d tags", len(p.pages), count)
		return 0
	}
	offset += countBytes
	if data = p.read(offset, int64(count)*entryBytes+p.word); data == nil {
		return 0
	}
	for range count {
		e := entry{tag: p.order.Uint16(data), kind: p.order.Uint16(data[2:]), offset: offset + 4 + p.word}
		// The cap keeps lengths from overflowing; no file holds that much.
		e.count = int64(min(unsigned(p.order, data[4:4+p.word]), 1<<56))
		if int(e.kind) < len(typeSizes) && e.length() > 0 {
			if e.length() > p.word {
				e.offset = int64(unsigned(p.order, data[4+p.word:entryBytes]))
			}
			p.ifd = append(p.ifd, e)
		}
		data, offset = data[entryBytes:], offset+entryBytes
	}
	return int64(unsigned(p.order, data))
}

// countSize returns the size of the tag count that opens an IFD.
func countSize(word int64) int64 {
	if word == 8 {
		return 8
	}
	return 2
}

func (p *parser) integers(e entry) []int64 {
	if e.count == 0 {
		return nil
	}
	data := p.read(e.offset, e.length())
	if data == nil {
		return nil
	}
	values, size := make([]int64, e.count), int(typeSizes[e.kind])
	for i := range values {
		values[i] = int64(min(unsigned(p.order, data[i*size:][:size]), 1<<62))
	}
	return values
}

// integer returns a tag's first value, capped so that it fits an int.
func (p *parser) integer(tag uint16, absent int) int {
	e := p.ifd.find(tag)
	if e.count == 0 {
		return absent
	}
	data := p.read(e.offset, typeSizes[e.kind])
	if data == nil {
		return 0
	}
	return int(min(unsigned(p.order, data), math.MaxInt32))
}
