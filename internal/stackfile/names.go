package stackfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The formats that can be written. Each is also the usual end of a file's name.
const (
	TIFF    = "tif"
	OMETIFF = "ome.tif"
	Zarr    = "zarr"
)

// Formats lists the formats.
var Formats = []string{TIFF, OMETIFF, Zarr}

var inputExtensions = []string{".tif", ".tiff", ".btf", ".tf2", ".tf8", ".stk", ".lsm", ".zarr"}

// foreignExtensions are those of microscopes' formats that hold pixels and cannot be read.
var foreignExtensions = strings.Fields(`.czi .zvi .nd2 .lif .lof .oib .oir .vsi .ims .dv .r3d .mrc .ics .dm3 .dm4
	.sld .sldy .dcimg .klb .n5 .nrrd .msr .obf .spe`)

func extension(path string) string { return strings.ToLower(filepath.Ext(filepath.Clean(path))) }

// IsImage reports whether a folder's entry is named like an image that can be read.
func IsImage(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), ".") && slices.Contains(inputExtensions, extension(path))
}

// IsForeign reports whether a folder's entry is named like a microscope's image that
// cannot be read.
func IsForeign(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), ".") && slices.Contains(foreignExtensions, extension(path))
}

// IsZarr reports whether path is named like a Zarr store, or is one.
func IsZarr(path string) bool {
	return extension(path) == ".zarr" || slices.ContainsFunc([]string{"zarr.json", ".zgroup", ".zarray"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	})
}

// FormatOf returns the format that an output's name asks for, or "".
func FormatOf(path string) string {
	switch clean := filepath.Clean(path); extension(path) {
	case ".zarr":
		return Zarr
	case ".tif", ".tiff":
		if extension(strings.TrimSuffix(clean, filepath.Ext(clean))) == ".ome" {
			return OMETIFF
		}
		return TIFF
	}
	return ""
}

// OutputName returns the name that an input's result has in an output folder. The
// format "" is the input's own if that can be written, and otherwise TIFF.
func OutputName(input, format string) string {
	if absolute, err := filepath.Abs(input); err == nil {
		input = absolute // gives "." a name
	}
	name := filepath.Base(input)
	if own := FormatOf(name); own != "" && (format == "" || format == own) {
		return name
	}
	if slices.Contains(inputExtensions, extension(name)) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	switch {
	case format == "" && IsZarr(input):
		format = Zarr
	case format == "":
		format = TIFF
	case extension(name) == ".ome" && format != Zarr:
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name + "." + format
}
