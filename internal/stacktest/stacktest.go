// Package stacktest helps to test the file formats: it makes hyperstacks, moves
// them in awkward boxes, and runs the outside programs that check them.
package stacktest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"testing"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// Source is an open file of any format.
type Source interface {
	Metadata() volume.Metadata
	Volume(frame, channel int) (volume.Reader, error)
}

// Sink is an output of any format.
type Sink interface {
	Volume(frame, channel int) (volume.Writer, error)
}

// Stack is a hyperstack in memory, in T, C, Z, Y, X order.
type Stack struct {
	Meta volume.Metadata
	Data []byte
}

// Meta returns metadata in which every field is set, with text that needs escaping.
func Meta(t volume.Type, frames, channels int, shape volume.Shape) volume.Metadata {
	meta := volume.Metadata{
		Info:   volume.Info{Shape: shape, Type: t, Spacing: volume.Vec{Z: 0.3, Y: 0.13262, X: 0.065}},
		Frames: frames, Channels: channels,
		Provenance: "steps:\r\n\t- a: <b> & \"c\" \\u00B5 µ 細胞 🔬 ]]>\nslices=9\n ",
	}
	if frames > 1 {
		meta.FrameInterval = 1.5
	}
	names := []string{`<GFP> & "α"`, "two\nlines", ""}
	for c := range channels {
		meta.ChannelNames = append(meta.ChannelNames, names[c%len(names)])
	}
	return meta
}

// Random returns seeded noise that compresses somewhat and is finite as floats.
func Random(meta volume.Metadata) Stack {
	s := Stack{meta, make([]byte, int(meta.Bytes())*meta.Frames*meta.Channels)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.Data)
	for i := range s.Data {
		s.Data[i] &= 0xb7
	}
	return s
}

// View returns one volume.
func (s Stack) View(frame, channel int) chunk.View {
	size := int(s.Meta.Bytes())
	return chunk.View{Box: s.Meta.Shape.Box(), Size: s.Meta.Type.Size(), Data: s.Data[(frame*s.Meta.Channels+channel)*size:][:size]}
}

// Hash returns the SHA-256 of the samples, in hexadecimal.
func (s Stack) Hash() string {
	sum := sha256.Sum256(s.Data)
	return hex.EncodeToString(sum[:])
}

// eachBox visits every tile of every volume, concurrently and shuffled.
func (s Stack) eachBox(tile volume.Shape, visit func(frame, channel int, box chunk.View) error) error {
	grid, whole := chunk.Grid(tile), s.Meta.Shape.Box()
	cells := grid.Cells(whole).Shape()
	order := rand.New(rand.NewPCG(1, 2)).Perm(cells.Len() * s.Meta.Frames * s.Meta.Channels)
	return chunk.Parallel(context.Background(), len(order), func(i int) error {
		v, at := order[i]/cells.Len(), order[i]%cells.Len()
		box := grid.Box(volume.Point{Z: at / cells.X / cells.Y, Y: at / cells.X % cells.Y, X: at % cells.X}).Intersect(whole)
		size := s.Meta.Type.Size()
		// Staging memory is never clean.
		data := bytes.Repeat([]byte{0xee}, box.Shape().Len()*size)
		return visit(v/s.Meta.Channels, v%s.Meta.Channels, chunk.View{Box: box, Size: size, Data: data})
	})
}

// Write stores the stack in shuffled tiles of the given shape.
func (s Stack) Write(sink Sink, tile volume.Shape) error {
	return s.eachBox(tile, func(frame, channel int, box chunk.View) error {
		w, err := sink.Volume(frame, channel)
		if err != nil {
			return err
		}
		chunk.Copy(box, s.View(frame, channel))
		return w.WriteBox(context.Background(), box.Box, box.Data)
	})
}

// Read loads a file in shuffled tiles, or for the zero Shape in whole volumes.
func Read(source Source, tile volume.Shape) (Stack, error) {
	meta := source.Metadata()
	if tile == (volume.Shape{}) {
		tile = meta.Shape
	}
	s := Stack{meta, make([]byte, int(meta.Bytes())*meta.Frames*meta.Channels)}
	return s, s.eachBox(tile, func(frame, channel int, box chunk.View) error {
		r, err := source.Volume(frame, channel)
		if err == nil {
			err = r.ReadBox(context.Background(), box.Box, box.Data)
		}
		chunk.Copy(s.View(frame, channel), box)
		return err
	})
}

// Expect fails the test unless source has the stack's metadata and samples, read
// whole and in tiles.
func (s Stack) Expect(t testing.TB, source Source) {
	t.Helper()
	if got := source.Metadata(); !reflect.DeepEqual(got, s.Meta) {
		t.Fatalf("metadata\n got %+v\nwant %+v", got, s.Meta)
	}
	shape := s.Meta.Shape
	for _, tile := range []volume.Shape{shape, {Z: 2, Y: shape.Y/3 + 1, X: shape.X/2 + 1}} {
		got, err := Read(source, tile)
		Must(t, err)
		if !bytes.Equal(got.Data, s.Data) {
			t.Fatalf("samples read in tiles of %v differ", tile)
		}
	}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Names lists a folder, hidden files included.
func Names(t testing.TB, folder string) []string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Allocated returns the bytes that run allocates.
func Allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Missing skips the test for want of an outside tool, or fails it in strict mode.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("VOXCL_TEST_STRICT") == "1" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Run runs an outside program and returns its standard output.
func Run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		Missing(t, program)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return out
}

// Python runs a script with the interpreter that VOXCL_PYTHON names. It must have
// the modules, which are separated by commas.
func Python(t testing.TB, modules, script string, args ...string) []byte {
	t.Helper()
	python := os.Getenv("VOXCL_PYTHON")
	if python == "" {
		Missing(t, "VOXCL_PYTHON")
	}
	find := "import sys, importlib.util as u; print(*(m for m in sys.argv[1].split(',') if not u.find_spec(m)), end='')"
	if absent := Run(t, python, "-c", find, modules); len(absent) > 0 {
		Missing(t, "Python's "+string(absent))
	}
	return Run(t, python, append([]string{"-B", script}, args...)...)
}
