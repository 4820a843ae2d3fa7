package tiff

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/voxcl/voxcl/volume"
)

const (
	// maxTextBytes keeps written metadata, once escaped, within what is read.
	maxTextBytes = maxMetadataBytes / 8
	// provenanceMark opens tagProvenance, whose number others may also use.
	provenanceMark = "voxcl provenance\n"
)

var omeTypes = map[volume.Type]string{
	volume.Int8: "int8", volume.Uint8: "uint8", volume.Int16: "int16", volume.Uint16: "uint16",
	volume.Int32: "int32", volume.Uint32: "uint32", volume.Float32: "float", volume.Float64: "double",
	volume.Complex64: "complex", volume.Complex128: "double-complex",
}

// fitsImageJ reports whether an ImageJ file can hold the stack and its metadata.
func (p *plan) fitsImageJ() bool {
	m := p.meta
	labelBytes := 0.0
	for _, name := range m.ChannelNames {
		labelBytes += float64(2*len(name)) * float64(m.Frames) * float64(m.Shape.Z)
	}
	fitsFraction := func(size float64) bool { return size == 0 || size > 1e-8 && size < 1e8 }
	return (m.Type == volume.Uint8 || m.Type == volume.Uint16 || m.Type == volume.Float32) &&
		p.pageBytes() <= math.MaxInt32 && labelBytes <= maxTextBytes && fitsFraction(m.Spacing.X) && fitsFraction(m.Spacing.Y)
}

// metadataFields returns the tags that only the first page has.
func (p *plan) metadataFields() []field {
	const noUnit, centimetre = 1, 3
	m := p.meta
	fields := []field{textField(tagSoftware, "voxcl")}
	unit, micrometres, exact := centimetre, 1e4, utf8.ValidString(m.Provenance)
	switch p.flavour {
	case imageJFlavour:
		unit, micrometres = noUnit, 1
		fields = append(append(fields, textField(tagDescription, describeImageJ(m))), imageJTextFields(m)...)
	case omeFlavour:
		exact = exact && !strings.ContainsFunc(m.Provenance, notInXML)
		fields = append(fields, textField(tagDescription, describeOME(m)))
	case shapedFlavour:
		fields = append(fields, textField(tagDescription, describeShaped(m)))
	}
	if !exact {
		fields = append(fields, field{tagProvenance, typeByte, []byte(provenanceMark + m.Provenance)})
	}
	if m.Spacing.X > 0 || m.Spacing.Y > 0 {
		fields = append(fields, integerField(tagResolutionUnit, typeShort, unit),
			resolutionField(tagXResolution, m.Spacing.X/micrometres), resolutionField(tagYResolution, m.Spacing.Y/micrometres))
	}
	return fields
}

func notInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// resolutionField stores 1/size, or 0 if size is unknown. It takes the first
// convergent of the continued fraction that gives size back exactly, or else
// the last that fits.
func resolutionField(tag uint16, size float64) field {
	length, pixels, lastLength, lastPixels := 1.0, 0.0, 0.0, 1.0
	for rest := size; size > 0 && length/pixels != size; {
		whole := math.Floor(rest)
		nextLength, nextPixels := whole*length+lastLength, whole*pixels+lastPixels
		if !(nextLength <= math.MaxInt32 && nextPixels <= math.MaxInt32) {
			break
		}
		length, pixels, lastLength, lastPixels = nextLength, nextPixels, length, pixels
		rest = 1 / (rest - whole)
	}
	if length == 0 {
		length, pixels = 1, 0
	}
	return field{tag, typeRational, integerField(tag, typeLong, int64(pixels), int64(length)).data}
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// describeImageJ uses micrometres and seconds, the only units that Bio-Formats
// takes from such a file. A spacing of 0 says that the step is unknown, not 1.
func describeImageJ(m volume.Metadata) string {
	text := fmt.Sprintf("ImageJ=1.11a\nimages=%d\nchannels=%d\nslices=%d\nframes=%d\nhyperstack=true\n",
		m.Channels*m.Shape.Z*m.Frames, m.Channels, m.Shape.Z, m.Frames)
	if m.Channels > 1 {
		text += "mode=grayscale\n"
	}
	if m.Spacing != (volume.Vec{}) {
		text += "unit=micron\nspacing=" + formatNumber(m.Spacing.Z) + "\n"
	}
	if m.FrameInterval > 0 {
		text += "finterval=" + formatNumber(m.FrameInterval) + "\n"
	}
	return text + "loop=false\n"
}

// imageJTextFields stores the provenance as the Info property, and each
// channel's name as the label of its slices.
func imageJTextFields(m volume.Metadata) []field {
	header := []int{imageJMagic}
	var blocks []byte
	lengths := []int{0}
	add := func(text string) {
		codes := utf16.Encode([]rune(text))
		for _, code := range codes {
			blocks = appendUnsigned(blocks, int64(code), 2)
		}
		lengths = append(lengths, 2*len(codes))
	}
	if m.Provenance != "" {
		header = append(header, imageJInfo, 1)
		add(m.Provenance)
	}
	if labels := len(m.ChannelNames) * m.Shape.Z * m.Frames; labels > 0 {
		header = append(header, imageJLabels, labels)
		for i := range labels {
			add(m.ChannelNames[i%m.Channels])
		}
	}
	if len(header) == 1 {
		return nil
	}
	lengths[0] = 4 * len(header)
	return []field{
		integerField(tagImageJCounts, typeLong, lengths...),
		{tagImageJData, typeByte, append(integerField(0, typeLong, header...).data, blocks...)},
	}
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}

// describeOME leaves units out: the defaults are micrometres and seconds.
func describeOME(m volume.Metadata) string {
	const schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
	var text strings.Builder
	fmt.Fprintf(&text, `<?xml version="1.0" encoding="UTF-8"?><OME xmlns="%[1]s" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`+
		` xsi:schemaLocation="%[1]s %[1]s/ome.xsd" Creator="voxcl"><Image ID="Image:0">`, schema)
	if m.Provenance != "" {
		fmt.Fprintf(&text, "<Description>%s</Description>", escapeXML(m.Provenance))
	}
	fmt.Fprintf(&text, `<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="%s" SizeX="%d" SizeY="%d" SizeZ="%d" SizeC="%d" SizeT="%d"`,
		omeTypes[m.Type], m.Shape.X, m.Shape.Y, m.Shape.Z, m.Channels, m.Frames)
	known := func(name string, value float64) {
		if value > 0 {
			fmt.Fprintf(&text, ` %s="%s"`, name, formatNumber(value))
		}
	}
	known("PhysicalSizeX", m.Spacing.X)
	known("PhysicalSizeY", m.Spacing.Y)
	known("PhysicalSizeZ", m.Spacing.Z)
	known("TimeIncrement", m.FrameInterval)
	text.WriteString(">")
	for c := range m.Channels {
		fmt.Fprintf(&text, `<Channel ID="Channel:0:%d" SamplesPerPixel="1"`, c)
		if m.ChannelNames != nil && m.ChannelNames[c] != "" {
			fmt.Fprintf(&text, ` Name="%s"`, escapeXML(m.ChannelNames[c]))
		}
		text.WriteString("/>")
	}
	fmt.Fprintf(&text, `<TiffData IFD="0" PlaneCount="%d"/></Pixels></Image></OME>`, m.Channels*m.Shape.Z*m.Frames)
	return text.String()
}

func describeShaped(m volume.Metadata) string {
	// Marshal fails only on numbers that are not finite, which Create refuses.
	text, _ := json.Marshal(shaped{
		Shape: []int{m.Frames, m.Shape.Z, m.Channels, m.Shape.Y, m.Shape.X}, Axes: "TZCYX",
		Own: &shapedMetadata{[3]float64{m.Spacing.Z, m.Spacing.Y, m.Spacing.X}, m.FrameInterval, m.ChannelNames, m.Provenance},
	})
	return string(text)
}
