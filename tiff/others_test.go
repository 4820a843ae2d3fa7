package tiff

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

// provenance has no character that ImageJ, which garbles most beyond Latin-1, cannot load.
const provenance = "steps:\r\n\t- a: <b> & \"c\" 0.2 µm ]]>\nslices=9"

// writeForOthers writes each type with each compression, in planes of several
// strips for the first type. The shapes include those that could pass for RGB.
func writeForOthers(t *testing.T, name string, compressions []Compression, kinds ...volume.Type) []stacktest.Written {
	var outputs []stacktest.Written
	for i, kind := range kinds {
		metas := []volume.Metadata{stacktest.Meta(kind, 2, 3, smallShape)}
		if i == 0 {
			metas = append(metas, stacktest.Meta(kind, 1, 1, volume.Shape{Z: 3, Y: 301, X: 250}),
				stacktest.Meta(kind, 3, 1, volume.Shape{Z: 1, Y: 5, X: 3}), stacktest.Meta(kind, 1, 1, volume.Shape{Z: 1, Y: 9, X: 7}))
		}
		folder := t.TempDir()
		for j, meta := range metas {
			meta.Provenance = provenance
			for _, compression := range compressions {
				s := stacktest.Random(meta)
				path := save(t, filepath.Join(folder, fmt.Sprint(kind, "-", j, "-", compression, name)), s, compression, volume.Cube(200))
				outputs = append(outputs, stacktest.Written{Path: path, Meta: meta, Hash: s.Hash()})
			}
		}
	}
	return outputs
}

var (
	allCompressions = []Compression{Uncompressed, Deflate, LZW}
	imageJTypes     = []volume.Type{volume.Uint16, volume.Uint8, volume.Float32}
)

func everyForm(t *testing.T) []stacktest.Written {
	outputs := writeForOthers(t, ".tif", allCompressions, volume.Uint16, volume.Uint8, volume.Float32, volume.Int8, volume.Int16,
		volume.Int32, volume.Uint32, volume.Int64, volume.Float64, volume.Complex64, volume.Complex128)
	outputs = append(outputs, writeForOthers(t, ".ome.tif", allCompressions, imageJTypes...)...)
	lowerClassicLimit(t)
	return append(outputs, writeForOthers(t, "-large.tif", allCompressions, volume.Uint16, volume.Int16, volume.Uint64)...)
}

func expectTifffileReads(t *testing.T, outputs []stacktest.Written) {
	stacktest.ExpectReports(t, stacktest.Python(t, "tifffile,imagecodecs", "testdata/describe.py", stacktest.Paths(outputs)...), outputs)
}

func TestTifffileReadsOutput(t *testing.T) { expectTifffileReads(t, everyForm(t)) }

// expectImageJReads needs a JDK, and ImageJ's jar at VOXCL_IMAGEJ or where Debian has it.
func expectImageJReads(t *testing.T, outputs []stacktest.Written) {
	jar := cmp.Or(os.Getenv("VOXCL_IMAGEJ"), "/usr/share/java/ij.jar")
	if _, err := os.Stat(jar); err != nil {
		stacktest.Missing(t, "ImageJ")
	}
	if _, err := exec.LookPath("javac"); err != nil {
		stacktest.Missing(t, "a JDK")
	}
	args := []string{"-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx6g", "-cp", jar, "testdata/Describe.java"}
	stacktest.ExpectReports(t, stacktest.Run(t, "java", append(args, stacktest.Paths(outputs)...)...), outputs)
}

func TestImageJReadsOutput(t *testing.T) {
	if testing.Short() {
		t.Skip("starting Java is slow")
	}
	outputs := writeForOthers(t, ".tif", allCompressions, imageJTypes...)
	for i, output := range outputs {
		// ImageJ loads no slice labels from a compressed stack.
		if m := output.Meta; !strings.Contains(output.Path, "none") && m.Frames*m.Channels*m.Shape.Z > 1 {
			outputs[i].Meta.ChannelNames = make([]string, m.Channels)
		}
	}
	lowerClassicLimit(t)
	expectImageJReads(t, append(outputs, writeForOthers(t, "-large.tif", allCompressions[:1], imageJTypes...)...))
}

// tiffinfo decodes every strip, and tiffcp's copy shows what libtiff made of them.
func TestLibtiffReadsOutput(t *testing.T) {
	if _, err := exec.LookPath("tiffinfo"); err != nil {
		stacktest.Missing(t, "tiffinfo")
	}
	for i, output := range everyForm(t) {
		if testing.Short() && i%5 != 0 {
			continue
		}
		printed, err := exec.Command("tiffinfo", "-D", output.Path).CombinedOutput()
		must(t, err)
		for line := range strings.Lines(string(printed)) {
			if strings.HasPrefix(line, "TIFF") && !strings.HasPrefix(line, "TIFF Directory") && !strings.Contains(line, "Unknown field with tag 5083") {
				t.Errorf("%s: %s", output.Path, line)
			}
		}
		meta, oneIFD := output.Meta, strings.Contains(output.Path, "none-large") && output.Meta.Type == volume.Uint16
		pages := meta.Frames * meta.Channels * meta.Shape.Z
		if oneIFD {
			pages = 1
		}
		if got := strings.Count(string(printed), fmt.Sprintf("Image Width: %d Image Length: %d\n", meta.Shape.X, meta.Shape.Y)); got != pages {
			t.Errorf("%s: %d pages of the right size, want %d", output.Path, got, pages)
		}
		if !strings.Contains(string(printed), "Resolution: 15.3846, 7.54034 (unitless)") && !strings.Contains(string(printed), "Resolution: 153846, 75403.4 pixels/cm") {
			t.Errorf("%s: no right resolution in\n%s", output.Path, printed)
		}
		if oneIFD {
			continue
		}
		stacktest.Run(t, "tiffcp", "-c", "none", output.Path, output.Path+".copy")
		copied, err := stacktest.Read(mustOpen(t, output.Path+".copy"), volume.Shape{})
		if err != nil || copied.Hash() != output.Hash {
			t.Errorf("%s: libtiff's copy differs: %v", output.Path, err)
		}
	}
}
