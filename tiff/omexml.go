package tiff

import (
	"encoding/xml"
	"io"
	"path/filepath"
	"strings"
)

// The parts of OME-XML that are read. Elements match by local name, since
// prefixes and schema years vary.
type (
	omeXML struct {
		UUID       string     `xml:",attr"`
		Images     []omeImage `xml:"Image"`
		BinaryOnly *struct {
			MetadataFile string `xml:",attr"`
			UUID         string `xml:",attr"`
		}
	}
	omeImage struct {
		Description string
		Pixels      omePixels
	}
	omePixels struct {
		DimensionOrder    string `xml:",attr"`
		SizeX             int    `xml:",attr"`
		SizeY             int    `xml:",attr"`
		SizeZ             int    `xml:",attr"`
		SizeC             int    `xml:",attr"`
		SizeT             int    `xml:",attr"`
		PhysicalSizeX     string `xml:",attr"`
		PhysicalSizeY     string `xml:",attr"`
		PhysicalSizeZ     string `xml:",attr"`
		PhysicalSizeXUnit string `xml:",attr"`
		PhysicalSizeYUnit string `xml:",attr"`
		PhysicalSizeZUnit string `xml:",attr"`
		TimeIncrement     string `xml:",attr"`
		TimeIncrementUnit string `xml:",attr"`
		Channels          []struct {
			Name string `xml:",attr"`
		} `xml:"Channel"`
		TiffData []omeTiffData
	}
	omeTiffData struct {
		IFD        *int `xml:",attr"`
		PlaneCount *int `xml:",attr"`
		NumPlanes  *int `xml:",attr"` // PlaneCount's name before 2009
		FirstZ     int  `xml:",attr"`
		FirstC     int  `xml:",attr"`
		FirstT     int  `xml:",attr"`
		UUID       omeFile
	}
	omeFile struct {
		FileName string `xml:",attr"`
		UUID     string `xml:",chardata"`
	}
)

// newXMLDecoder reads text that is UTF-8 by now, whatever it declares.
func newXMLDecoder(text string) *xml.Decoder {
	d := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	d.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return d
}

// omeRoot reports whether text starts as OME-XML does, and gives its UUID.
func omeRoot(text string) (uuid string, ok bool) {
	if !strings.HasPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "<") {
		return "", false
	}
	for d := newXMLDecoder(text); ; {
		token, err := d.RawToken()
		if err != nil {
			// Damaged OME-XML must not pass for a plain description.
			return "", strings.Contains(text, "<OME") || strings.Contains(text, "OME-XML")
		}
		if root, isElement := token.(xml.StartElement); isElement {
			for _, attr := range root.Attr {
				if attr.Name.Local == "UUID" {
					uuid = attr.Value
				}
			}
			return uuid, root.Name.Local == "OME"
		}
	}
}

func hasOMEName(path string) bool {
	return strings.EqualFold(filepath.Ext(stem(path)), ".ome")
}

func isOME(description string) bool {
	_, ok := omeRoot(description)
	return ok
}

func parseOME(src *source, text string) (*omeXML, error) {
	doc := new(omeXML)
	if err := newXMLDecoder(text).Decode(doc); err != nil {
		return nil, src.errorf("its OME-XML is damaged: %w", err)
	}
	return doc, nil
}
