package stacktest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/volume"
)

// Summary is what `voxcl info --json` says of a file. Unknown values are 0.
type Summary struct {
	Shape         [5]int     `json:"shape"`
	Type          string     `json:"dtype"`
	Spacing       [3]float64 `json:"spacing_um"`
	FrameInterval float64    `json:"frame_interval_s"`
}

// Summarize returns the summary of a file whose samples are stored as storedType.
func Summarize(m volume.Metadata, storedType string) Summary {
	return Summary{
		[5]int{m.Frames, m.Channels, m.Shape.Z, m.Shape.Y, m.Shape.X}, storedType,
		[3]float64{m.Spacing.Z, m.Spacing.Y, m.Spacing.X}, m.FrameInterval,
	}
}

// Matches compares calibrations to a relative 1e-5, and the rest exactly.
func (s Summary) Matches(want Summary) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*b }
	return s.Shape == want.Shape && s.Type == want.Type &&
		slices.EqualFunc(s.Spacing[:], want.Spacing[:], near) && near(s.FrameInterval, want.FrameInterval)
}

// Entry is what a manifest expects of one file or folder.
type Entry struct {
	Summary
	Path string `json:"file"`
	// Expect is "read", "error" or "read-or-named-refusal".
	Expect string `json:"expect"`
	// Hash is [Stack.FloatHash], or empty for a lossy file.
	Hash string `json:"sha256_f32"`

	Series      int      `json:"series"`
	SeriesCount int      `json:"series_count"`
	Axes        string   `json:"axes"`
	Channels    []string `json:"channel_names"`
	Provenance  string   `json:"provenance"`
	// Message is a part of the error.
	Message string `json:"message"`
}

// Manifest reads the manifest.json of a folder.
func Manifest(t testing.TB, folder string) []Entry {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, "manifest.json"))
	Must(t, err)
	var entries []Entry
	Must(t, json.Unmarshal(data, &entries))
	if len(entries) == 0 {
		t.Fatalf("the manifest of %s is empty", folder)
	}
	for i := range entries {
		entries[i].Path = filepath.Join(folder, entries[i].Path)
	}
	return entries
}

// Corpus returns the TIFF files under VOXCL_EXTRA_DATA, or skips the test.
func Corpus(t testing.TB) []Entry {
	t.Helper()
	folder := os.Getenv("VOXCL_EXTRA_DATA")
	if folder == "" {
		t.Skip("VOXCL_EXTRA_DATA is not set")
	}
	return Manifest(t, filepath.Join(folder, "tiff-corpus"))
}

// Expects fails the test unless the stack is what the entry says.
func (e Entry) Expects(t testing.TB, s Stack, storedType string) {
	t.Helper()
	if got := Summarize(s.Meta, storedType); !got.Matches(e.Summary) {
		t.Errorf("got %+v, want %+v", got, e.Summary)
	}
	if e.Hash != "" && s.FloatHash() != e.Hash {
		t.Error("the samples differ")
	}
	if e.Channels != nil && !slices.Equal(s.Meta.ChannelNames, e.Channels) {
		t.Errorf("channel names %q, want %q", s.Meta.ChannelNames, e.Channels)
	}
	if e.Provenance != "" && s.Meta.Provenance != e.Provenance {
		t.Errorf("provenance %q, want %q", s.Meta.Provenance, e.Provenance)
	}
}

// FloatHash returns the SHA-256 of the samples as little-endian float32, with
// two for each complex sample.
func (s Stack) FloatHash() string {
	convert := map[volume.Type]func([]byte) []float32{
		volume.Int8: floats[int8], volume.Uint8: floats[uint8], volume.Int16: floats[int16], volume.Uint16: floats[uint16],
		volume.Int32: floats[int32], volume.Uint32: floats[uint32], volume.Int64: floats[int64], volume.Uint64: floats[uint64],
		volume.Float32: floats[float32], volume.Float64: floats[float64],
		volume.Complex64: floats[float32], volume.Complex128: floats[float64],
	}
	hash := sha256.New()
	_ = binary.Write(hash, binary.LittleEndian, convert[s.Meta.Type](s.Data))
	return hex.EncodeToString(hash.Sum(nil))
}

func floats[T int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64](data []byte) []float32 {
	samples := make([]T, len(data)/volume.TypeOf[T]().Size())
	_, _ = binary.Decode(data, binary.NativeEndian, samples)
	converted := make([]float32, len(samples))
	for i, v := range samples {
		converted[i] = float32(v)
	}
	return converted
}
