package step

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

func shown[T any](method func(*Params, string, string, string) *T) func(*Params) func() string {
	return func(p *Params) func() string {
		value := method(p, "v", Required, "help")
		return func() string { return fmt.Sprint(*value) }
	}
}

func TestValues(t *testing.T) {
	stack := volume.Info{Shape: volume.Cube(9), Spacing: volume.Vec{Z: 0.5, Y: 0.1, X: 0.1}}
	plane := volume.Info{Shape: volume.Shape{Z: 1, Y: 9, X: 9}, Spacing: volume.Vec{Y: 0.1, X: 0.1}}
	bare := volume.Info{Shape: volume.Cube(9)}
	voxels, window, radius := shown((*Params).Voxels), shown((*Params).Window), shown((*Params).Radius)
	for _, c := range []struct {
		declare    func(*Params) func() string
		info       volume.Info
		text, want string
	}{
		{voxels, bare, "2", "{2 2 2}"},
		{voxels, plane, "2", "{0 2 2}"},
		{voxels, plane, "1,2", "{0 1 2}"},
		{voxels, plane, "3, 1, -2", "{3 1 -2}"},
		{voxels, stack, "1um", "{2 10 10}"},
		{voxels, stack, "0, 200nm, 0.2 µM", "{0 2 2}"},
		{voxels, plane, "1e-3mm", "{0 10 10}"},
		{voxels, bare, "1um", "!--spacing"},
		{voxels, stack, "1,2", "!z,y,x"},
		{voxels, stack, "1,2,3,4", "!z,y,x"},
		{voxels, stack, "1,2,3um", "!each number"},
		{voxels, stack, "2px", "!unit"},
		{voxels, stack, "NaN", "!not a number"},
		{voxels, stack, "", "!not a number"},
		{window, plane, "4", "1×4×4"},
		{window, stack, "0.7um", "1×7×7"},
		{window, stack, "0.6um", "1×7×7"},
		{window, stack, "0", "!less than 1"},
		{window, stack, "2.5", "!whole"},
		{window, stack, "1e30um", "!too many"},
		{radius, plane, "0.26um", "0×3×3"},
		{shown((*Params).Counts), stack, "1um", "!plain number"},
		{shown((*Params).Factors), plane, "0.5", "{1 0.5 0.5}"},
		{shown((*Params).Spacing), bare, "300nm,0.1,0.1", "{0.3 0.1 0.1}"},
		{shown((*Params).Length), bare, "520nm", "0.52"},
		{shown((*Params).Int), bare, "1e2", "100"},
		{shown((*Params).Float), bare, "0,5", "!number"},
	} {
		p := new(Params)
		show := c.declare(p)
		err := p.Fill(Env{}, c.info, p.List[0].Settings("--v", []string{c.text}))
		if part, fails := strings.CutPrefix(c.want, "!"); fails {
			if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), part) {
				t.Errorf("%q: error %v, want one with %q", c.text, err, part)
			}
		} else if err != nil || show() != c.want {
			t.Errorf("%q: %s, %v; want %s", c.text, show(), err, c.want)
		}
	}
}

// numbered returns a stack whose voxels count up through all frames and channels.
func numbered(frames, channels int) Stack {
	info := volume.Info{Shape: volume.Shape{Z: 2, Y: 2, X: 3}, Type: volume.Uint16}
	return Stack{
		Metadata: volume.Metadata{Info: info, Frames: frames, Channels: channels, ChannelNames: []string{"DAPI", "GFP", "RFP"}[:channels]},
		Volume: func(frame, channel int) (volume.Reader, error) {
			v, err := volume.New[uint16](info.Shape)
			for i := range v.Data {
				v.Data[i] = uint16((frame*channels+channel)*100 + i)
			}
			return v, err
		},
	}
}

func TestOpsAreBuiltOncePerValue(t *testing.T) {
	var builds, notes []string
	s := Step{Name: "copy", Define: func(p *Params) Build {
		length := p.Length("length", Required, "help")
		return func(in *Input) (compute.Op, error) {
			builds = append(builds, fmt.Sprint(*length))
			in.Notef("length %v", *length)
			return compute.Chain(), nil
		}
	}}
	env := Env{Context: t.Context(), Device: optest.Device(t, optest.Go), Note: func(text string) { notes = append(notes, text) }}
	call, err := NewCall(s, "copy", []Setting{{Name: "length", Channel: "gfp", Text: "2"}, {Name: "length", Text: "1"}})
	for i := 0; i < 2 && err == nil; i++ {
		notes = nil
		_, err = call.Apply(env, numbered(2, 3))
	}
	if err != nil || !slices.Equal(builds, []string{"1", "2"}) || !slices.Equal(notes, []string{"length 1", "length 2", "length 1"}) {
		t.Errorf("builds %v, notes %v, error %v", builds, notes, err)
	}
	for channels, want := range map[int]string{1: `no channel "1"`, 3: "no value for channel 2"} {
		call, _ := NewCall(s, "copy", s.Params()[0].Settings("--length", []string{"1um,2um"}))
		if _, err := call.Apply(env, numbered(1, channels)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("two values for %d channels: %v", channels, err)
		}
	}
}

type toFloat struct{}

func (toFloat) Definition() engine.Definition {
	return engine.Define("float", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return engine.Convert(in, volume.Float32)
	})
}

func TestStackStepChangesChannels(t *testing.T) {
	s := Step{Name: "last", DefineStack: func(*Params) BuildStack {
		return func(in *Input, stack Stack) (Stack, error) {
			out := stack
			out.Channels, out.Volume = 1, func(frame, _ int) (volume.Reader, error) {
				src, err := stack.Volume(frame, stack.Channels-1)
				if err != nil {
					return nil, err
				}
				return in.Apply(src, toFloat{})
			}
			return out, nil
		}
	}}
	device := optest.Device(t, optest.Go)
	call, _ := NewCall(s, "last", nil)
	out, err := call.Apply(Env{Context: t.Context(), Device: device}, numbered(2, 3))
	if err != nil || out.Type != volume.Float32 || out.ChannelNames != nil {
		t.Fatalf("%+v, %v", out.Metadata, err)
	}
	lazy, _ := out.Volume(1, 0)
	whole, err := compute.Run[uint16](t.Context(), device, lazy, compute.Chain())
	if err != nil || whole.At(1, 1, 2) != 511 {
		t.Errorf("as a source: %v, %v", whole, err)
	}
	part := make([]float32, 4)
	err = lazy.ReadBox(t.Context(), volume.Box{Min: volume.Point{Z: 1, X: 1}, Max: volume.Point{Z: 2, Y: 2, X: 3}}, engine.AsBytes(part))
	if err != nil || !slices.Equal(part, []float32{507, 508, 510, 511}) {
		t.Errorf("as a reader: %v, %v", part, err)
	}
}
