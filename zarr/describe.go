package zarr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"unicode/utf8"
)

// writeMetadata writes the group's last, since that is what makes an image.
func (b *builder) writeMetadata(ranges []span) error {
	for _, l := range b.levels {
		if err := b.writeNode(l.folder, b.describeArray(l)); err != nil {
			return err
		}
	}
	own := &ownAttributes{Provenance: b.meta.Provenance, Run: b.runID()}
	if !utf8.ValidString(own.Provenance) {
		own.ProvenanceBytes = []byte(own.Provenance)
	}
	return b.writeNode(b.root, node{Format: 3, Type: "group", Attributes: &attributes{Own: own, OME: &ome{
		Version: json.RawMessage(`"0.5"`), Multiscales: []multiscale{b.describePyramid()}, Omero: b.describeChannels(ranges),
	}}})
}

func (b *builder) writeNode(folder string, n node) error {
	text, err := json.MarshalIndent(n, "", "  ")
	if err != nil {
		return err
	}
	return b.writeFile(filepath.Join(folder, "zarr.json"), append(text, '\n'))
}

func (b *builder) describeArray(l *level) node {
	endian, fill := "little", "0"
	if l.bigEndian {
		endian = "big"
	}
	if b.meta.Type.IsComplex() {
		fill = "[0, 0]"
	}
	codecs := []extension{{"bytes", &configuration{Endian: endian}}}
	switch b.opts.Compression {
	case Zstd:
		codecs = append(codecs, extension{"zstd", &configuration{Level: 1, Checksum: true}})
	case Gzip:
		codecs = append(codecs, extension{"gzip", &configuration{Level: 5}})
	}
	return node{
		Format: 3, Type: "array", Shape: l.shape, DataType: &extension{Name: l.sample.name},
		ChunkGrid:   &extension{"regular", &configuration{ChunkShape: l.chunks}},
		KeyEncoding: &extension{"default", &configuration{Separator: l.separator}},
		FillValue:   json.RawMessage(fill), Codecs: codecs, DimensionNames: []string{"t", "c", "z", "y", "x"},
		Attributes: &attributes{Own: &ownAttributes{AllChunksStored: true}},
	}
}

// describePyramid gives an axis whose step is unknown no unit, and a step of 1.
func (b *builder) describePyramid() multiscale {
	m := b.meta
	steps := []float64{m.FrameInterval, 0, m.Spacing.Z, m.Spacing.Y, m.Spacing.X}
	image := multiscale{Type: "mean", Axes: []axis{
		{"t", "time", "second"}, {"c", "channel", ""},
		{"z", "space", "micrometer"}, {"y", "space", "micrometer"}, {"x", "space", "micrometer"},
	}}
	for i, f := range b.factors {
		scale, shift := transform{Type: "scale"}, transform{Type: "translation"}
		for j, factor := range (place{1, 1, f.Z, f.Y, f.X}) {
			if steps[j] == 0 {
				image.Axes[j].Unit = ""
			}
			// A mean lies at the centre of the voxels that it was taken over.
			step := cmp.Or(steps[j], 1)
			scale.Scale = append(scale.Scale, step*float64(factor))
			shift.Translation = append(shift.Translation, step*float64(factor-1)/2)
		}
		image.Datasets = append(image.Datasets, dataset{strconv.Itoa(i), []transform{scale, shift}})
	}
	return image
}

func (b *builder) describeChannels(ranges []span) *omero {
	colours := []string{"00FF00", "FF00FF", "00FFFF", "FFFF00", "FF0000", "0000FF"}
	if len(ranges) == 1 {
		colours = []string{"FFFFFF"}
	}
	display := new(omero)
	for c, r := range ranges {
		if r.low > r.high { // no value is finite
			r = span{0, 1}
		}
		entry := channel{
			Color: fmt.Appendf(nil, "%q", colours[c%len(colours)]), Active: json.RawMessage("true"),
			Window: fmt.Appendf(nil, `{"min": %[1]g, "max": %[2]g, "start": %[1]g, "end": %[2]g}`, r.low, r.high),
		}
		if b.meta.ChannelNames != nil {
			entry.Label = b.meta.ChannelNames[c]
		}
		display.Channels = append(display.Channels, entry)
	}
	return display
}
