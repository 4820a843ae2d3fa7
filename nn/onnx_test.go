package nn_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/nn"
)

// fixture is what ONNX Runtime makes of an image.
type fixture struct {
	Name        string
	Model       []byte
	Image, Want optest.Array
}

// tolerance is ten times tighter than is promised, and tiles must change nothing.
var tolerance = optest.Tolerance{Oracle: 1e-5}

// eachOwnForm is optest.Each without the GPU's kernels on a CPU, which are slow to build.
func eachOwnForm(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	for _, backend := range optest.Backends() {
		if backend != optest.AsGPU {
			t.Run(backend, func(t *testing.T) { test(t, optest.Device(t, backend)) })
		}
	}
}

// eachInFull is optest.Each, or in a short run eachOwnForm.
func eachInFull(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	if testing.Short() {
		eachOwnForm(t, test)
	} else {
		optest.Each(t, test)
	}
}

func must(t optest.T) func(*nn.Network, error) *nn.Network {
	return func(n *nn.Network, err error) *nn.Network {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return n
	}
}

func TestOperatorsMatchONNXRuntime(t *testing.T) {
	cases := optest.Load[fixture](t, "nn_layers")
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				if testing.Short() && c.Name == "conv 5x5" {
					t.Skip("it needs a program of its own")
				}
				optest.Check(t, device, c.Image.Image, must(t)(nn.Parse(c.Model)), c.Want.Image, tolerance)
			})
		}
	})
}

func TestPyTorchExportsMatchONNXRuntime(t *testing.T) {
	cases := optest.Load[fixture](t, "nn_exports")
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			paths, err := filepath.Glob(optest.Testdata(t, "onnx/"+strings.Fields(c.Name)[0]+"*.onnx"))
			if err != nil || len(paths) < 2 {
				t.Fatalf("%s has the models %v: %v", c.Name, paths, err)
			}
			for i, path := range paths {
				t.Run(c.Name+"/"+filepath.Base(path), func(t *testing.T) {
					network := must(t)(nn.Load(path))
					if i == 0 {
						optest.Check(t, device, c.Image.Image, network, c.Want.Image, tolerance)
					} else {
						optest.Equal(t, "untiled", optest.Run[float32](t, device, c.Image.Image, network), c.Want.Image, tolerance.Oracle)
					}
				})
			}
		}
	})
}
