package tiff

import (
	"context"
	"errors"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// A stack is one series, with the meaning that its metadata gives to its pages.
type stack struct {
	meta        volume.Metadata
	storedType  string
	seriesCount int
	// files is all that the set needs, and members those whose Open gives this stack.
	files, members []string
	// partial says that the metadata also describes images in other files.
	partial bool
	// unit is the size of the compressed strips or tiles, if there are any.
	unit volume.Shape
	// read fills dst from the volume at frame t and channel c.
	read func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error
}

// errStale marks metadata that contradicts the pages. The user can set it aside.
var errStale = errors.New("give the axes to read the pages as they are")

// interpret finds the kind of metadata that the file has, most reliable first.
func interpret(c *container, req request) (*stack, error) {
	description, err := c.text(c.first.find(tagDescription))
	if err != nil {
		return nil, err
	}
	software, err := c.text(c.first.find(tagSoftware))
	if err != nil {
		return nil, err
	}
	switch kind := microManagerKind(c); {
	case isOME(description):
		return readOME(c, description, req)
	case hasOMEName(c.path) && c.first.has(tagDescription) && strings.TrimSpace(description) == "" && kind == "":
		return nil, c.errorf("the place for its OME-XML is blank: writing it never finished; %w", errStale)
	case kind != "":
		return nil, c.errorf("%s is not supported; %w", kind, errStale)
	case c.first.has(tagLSM):
		return readLSM(c, req)
	case c.first.has(tagSTKPlanes):
		return readSTK(c, req)
	case strings.HasPrefix(description, "<MetaData>"):
		return readMetaSeries(c, req)
	case strings.HasPrefix(description, "ImageJ=") || strings.HasPrefix(description, "SCIFIO="):
		return readImageJ(c, description, req)
	case parseShaped(description) != nil:
		return readShaped(c, req)
	}
	if settings := parseScanImage(description + "\n" + software); settings != nil {
		return readScanImage(c, settings, req)
	}
	return readPlain(c, req)
}

// microManagerKind names the Micro-Manager files whose pages mean nothing
// without an index that is not read here.
func microManagerKind(c *container) string {
	if c.word != 4 || len(c.head) < 12 {
		return ""
	}
	switch c.order.Uint32(c.head[8:]) {
	case 54773648:
		return "a Micro-Manager stack without its OME-XML, as an interrupted acquisition leaves,"
	case 483729:
		return "Micro-Manager's NDTiff"
	}
	return ""
}

func (s *stack) finish(c *container) error {
	if s.files == nil {
		s.files, s.members = []string{c.path}, []string{c.path}
	}
	s.seriesCount = max(s.seriesCount, 1)
	s.meta.ChannelNames = chunk.Names(s.meta.ChannelNames, s.meta.Channels)
	if c.first.has(tagProvenance) {
		exact, err := c.value(c.first.find(tagProvenance))
		if err != nil {
			return err
		}
		if text, ours := strings.CutPrefix(string(exact), provenanceMark); ours {
			s.meta.Provenance = text
		}
	}
	if err := s.meta.Validate(); err != nil {
		return c.errorf("%s", strings.TrimPrefix(err.Error(), volume.ErrInvalid.Error()+": "))
	}
	return nil
}
