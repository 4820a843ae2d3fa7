package expr_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/volume"
)

var stack = &volume.Volume[uint16]{Shape: volume.Shape{Z: 2, Y: 1, X: 3}, Data: []uint16{110, 120, 140, 130, 160, 220}}

// Flat-field correction: one plane serves the whole stack.
func ExampleMap() {
	flat := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []float32{0.5, 1, 2}}
	out, err := compute.Run[uint16](context.Background(), compute.Default(), stack, expr.Map{
		Expr:    "(a - dark) / flat",
		Volumes: map[string]volume.Reader{"flat": flat},
		Scalars: map[string]float64{"dark": 100},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [20 20 20 60 60 60]
}

// The centre of mass along x, and the mean of the bright voxels, in one pass.
func ExampleReduce() {
	summaries, err := expr.Reduce(context.Background(), compute.Default(), stack, expr.Reduction{
		Exprs: []string{"a", "a*x", "where(a > 150, a, nan)"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", summaries[1].Sum/summaries[0].Sum, summaries[2].Mean)
	// Output: 1.136 190
}

func ExampleDistort() {
	out, err := compute.Run[uint16](context.Background(), compute.Default(), stack, expr.Distort{X: "x*x/2"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [110 115 140 130 145 220]
}
