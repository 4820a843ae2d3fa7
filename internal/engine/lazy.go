package engine

import (
	"context"

	"github.com/voxcl/voxcl/volume"
)

// lazy is an operation's result that is computed only where it is read.
type lazy struct {
	device *Device
	src    volume.Reader
	op     Op
	info   volume.Info
}

// Lazy returns the result of op on src without computing it. [Source] joins its
// stages to the graph that reads it, so jobs on d make no trip through the host.
// Jobs on other devices must not read it.
func Lazy(d *Device, src volume.Reader, op Op) (volume.Reader, error) {
	l := &lazy{device: d, src: src, op: op}
	stage, err := l.stage()
	if err != nil {
		return nil, err
	}
	l.info = stage.Info
	return l, nil
}

// stage builds a new graph each time, since a graph serves one job.
func (l *lazy) stage() (*Stage, error) {
	in, err := Source(l.src)
	if err != nil {
		return nil, err
	}
	return Apply(l.device, l.op, in)
}

func (l *lazy) Info() volume.Info { return l.info }

func (l *lazy) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	if err := l.info.CheckBox(box, dst); err != nil {
		return err
	}
	return l.device.Do(ctx, func(job *Job) error {
		stage, err := l.stage()
		if err == nil {
			_, err = job.Write(packedBox{l.info, box, dst}, stage, box, nil)
		}
		return err
	})
}

// packedBox is a Writer that holds one box of a volume.
type packedBox struct {
	info    volume.Info
	box     volume.Box
	samples []byte
}

func (p packedBox) Info() volume.Info { return p.info }

func (p packedBox) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	shape, size := p.box.Shape(), p.info.Type.Size()
	shape.X *= size
	box = box.Add(volume.Point{}.Sub(p.box.Min))
	box.Min.X, box.Max.X = box.Min.X*size, box.Max.X*size
	return (&volume.Volume[uint8]{Shape: shape, Data: p.samples}).WriteBox(ctx, box, src)
}
