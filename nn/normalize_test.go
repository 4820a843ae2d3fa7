package nn_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

func TestNormalizationIsPerChannelAndWhole(t *testing.T) {
	// Two channels of two planes: 0 2 4 6 8 10, and 100 100 100 300 300 300.
	shape := volume.Shape{Z: 4, Y: 1, X: 3}
	src := &volume.Volume[uint16]{Shape: shape, Data: []uint16{0, 2, 4, 100, 100, 100, 6, 8, 10, 300, 300, 300}}
	identity, relu := must(t)(nn.New(2)), must(t)(nn.New(2, nn.ReLU()))
	u := float32(1 / math.Sqrt(70.0/6))
	cases := []struct {
		op   nn.Normalized
		want []float32
	}{
		{nn.Normalized{Network: identity, Low: 10, High: 90}, []float32{-0.125, 0.125, 0.375, 0, 0, 0, 0.625, 0.875, 1.125, 1, 1, 1}},
		{nn.Normalized{Network: identity, ZScore: true}, []float32{-5 * u, -3 * u, -u, -1, -1, -1, u, 3 * u, 5 * u, 1, 1, 1}},
		{nn.Normalized{Network: relu, ZScore: true, Restore: true}, []float32{5, 5, 5, 200, 200, 200, 6, 8, 10, 300, 300, 300}},
		{nn.Normalized{Network: relu, Restore: true}, []float32{0.1, 2, 4, 100, 100, 100, 6, 8, 10, 300, 300, 300}},
	}
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			optest.Check(t, device, src, c.op, &volume.Volume[float32]{Shape: shape, Data: c.want}, tolerance)
		}
	})
}

func TestConstantChannelIsRestored(t *testing.T) {
	device, src := optest.Device(t, optest.Go), optest.Line[float32](7, 7)
	op := nn.Normalized{Network: must(t)(nn.New(1, nn.Concat(nn.Sigmoid(), nn.Sequence())))}
	shape := volume.Shape{Z: 2, Y: 1, X: 2}
	optest.Equal(t, "normalised", optest.Run[float32](t, device, src, op), &volume.Volume[float32]{Shape: shape, Data: []float32{0.5, 0.5, 0, 0}}, 0)
	op.Restore = true
	optest.Equal(t, "restored", optest.Run[float32](t, device, src, op), optest.Filled[float32](shape, 7), 0)
}

func TestBadNormalizationIsRefused(t *testing.T) {
	device, identity := optest.Device(t, optest.Go), must(t)(nn.New(1))
	src := &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 1, X: 2}, Data: []float32{1, 1, 1, 9}}
	for cause, op := range map[string]compute.Op{
		"network is nil":     nn.Normalized{},
		"must rise":          nn.Normalized{Network: identity, Low: 5},
		"z-score":            nn.Normalized{Network: identity, High: 5, ZScore: true},
		"are both 1":         nn.Normalized{Network: identity, High: 50},
		"cannot be restored": nn.Normalized{Network: must(t)(nn.New(2, conv(t, 2, 1, volume.Cube(1)))), Restore: true},
	} {
		optest.Refused(t, device, src, op, cause)
	}
	optest.Refused(t, device, optest.Line(1, float32(math.NaN())), nn.Normalized{Network: identity}, "NaN")
}
