package transforms_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func TestSlerpTurnsSteadilyAlongTheShorterArc(t *testing.T) {
	start := transforms.Rotation(vec(1, -2, 3), 70)
	for _, axis := range []volume.Vec{vec(1, 0, 0), vec(1, -5, 2), vec(2, 1, 7), vec(-3, 1, 1)} {
		for turn, shorter := range map[float64]float64{0: 0, 1e-7: 1e-7, 40: 40, 179.999: 179.999, 200: -160} {
			end := start.Then(transforms.Rotation(axis, turn)).Then(transforms.Translation(vec(4, 0, 8)))
			got, err := transforms.Slerp(start.Then(transforms.Translation(vec(0, 4, 0))), end, 0.25)
			want := start.Then(transforms.Rotation(axis, shorter/4)).Then(transforms.Translation(vec(1, 3, 2)))
			for i := range want {
				if err != nil || !floats.EqualApprox(got[i][:], want[i][:], 1e-12) {
					t.Fatalf("%v° about %v: got %v, %v, want %v", turn, axis, got, err, want)
				}
			}
		}
	}
}

func TestSlerpRefusals(t *testing.T) {
	for fraction, to := range map[float64]transforms.Matrix{
		0:           transforms.Scaling(volume.Iso(2)),
		0.5:         transforms.Scaling(vec(1, 1, -1)),
		1:           transforms.Translation(volume.Iso(math.NaN())),
		math.Inf(1): transforms.Identity(),
	} {
		if _, err := transforms.Slerp(transforms.Identity(), to, fraction); !errors.Is(err, volume.ErrInvalid) {
			t.Errorf("%v of the way to %v: got error %v", fraction, to, err)
		}
	}
}

func ExampleSlerp() {
	third, err := transforms.Slerp(transforms.Identity(), transforms.Rotation(volume.Vec{Z: 1}, 90), 1.0/3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", third.Apply(volume.Vec{Y: 1}))
	// Output: {0.000 0.866 0.500}
}
