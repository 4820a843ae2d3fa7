package nn_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

// The stacks are those that docs/networks.md has the training script test on.
func TestExampleDenoiserHasPyTorchsPSNR(t *testing.T) {
	if testing.Short() {
		t.Skip("two billion multiplications")
	}
	var pytorch struct{ Noisy, Denoised float64 }
	text, err := os.ReadFile(optest.Testdata(t, "../examples/denoiser/psnr.json"))
	if err == nil {
		err = json.Unmarshal(text, &pytorch)
	}
	if err != nil {
		t.Fatal(err)
	}
	phantom, err := noise.NewPhantom(volume.Shape{Z: 16, Y: 64, X: 64}, &noise.PhantomOptions{Seed: 2, Peak: 30, Background: 3})
	if err != nil {
		t.Fatal(err)
	}
	host := optest.Device(t, optest.Go)
	clean := optest.Run[float64](t, host, phantom, compute.Chain())
	expect := func(t *testing.T, image *volume.Volume[float32], want float64) {
		t.Helper()
		squares := 0.0
		for i, v := range image.Data {
			squares += math.Pow(float64(v)-clean.Data[i], 2)
		}
		peak := slices.Max(clean.Data) - slices.Min(clean.Data)
		if got := 10 * math.Log10(peak*peak*float64(len(image.Data))/squares); !(math.Abs(got-want) < 1e-4) {
			t.Errorf("the PSNR is %.5f dB, and %.5f in PyTorch", got, want)
		}
	}
	noisy := optest.Run[float32](t, host, phantom, noise.Camera{ReadNoise: 1.5, Seed: 3})
	expect(t, noisy, pytorch.Noisy)

	op := nn.Normalized{Network: must(t)(nn.Load(optest.Testdata(t, "../examples/denoiser/denoiser.onnx"))), Restore: true}
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		expect(t, optest.Run[float32](t, device, noisy, op), pytorch.Denoised)
	})
}
