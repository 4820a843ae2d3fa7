package bench

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/volume"
)

func filterRows() []Row {
	return []Row{
		{Name: "convert-u16", Shape: standard, In: volume.Uint16, Out: volume.Float32, Op: fixed(compute.Chain())},
	}
}
