package pipeline

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func transformsSteps() []step.Step {
	return []step.Step{
		{
			Name: "affine", Summary: "Resample through a matrix", Example: "--matrix 1,0,0,0,0,1,0.2,0,0,0,1,-5", Define: affineStep,
			Help: `The matrix maps an output voxel (z, y, x, 1) to the position where the input is
read, so the picture moves the opposite way.
` + orderHelp,
		},
		{Name: "shift", Summary: "Move the picture", Help: orderHelp, Example: "--by 0,2.5,-1", Define: shiftStep},
		{
			Name: "rotate", Summary: "Turn the picture", Example: "--angle 30 --expand", Define: rotateStep,
			Help: `A positive angle is anticlockwise, with the plane's first axis pointing down and
its second to the right. If the voxel size is known, the turn is rigid in space.
` + orderHelp,
		},
		{
			Name: "zoom", Summary: "Resample to more or fewer voxels", Example: "--factor 1,0.5,0.5 --anti-alias", Define: zoomStep,
			Help: "Give one of factor, shape, voxel-size and isotropic. The field of view stays.\n" + orderHelp,
		},
		{
			Name: "warp", Summary: "Resample through a displacement field", Example: "--y dy.tif --x dx.tif", Define: warpStep,
			Help: "Each voxel is read at its own position plus the displacement, in voxels.\n" + orderHelp,
		},
		{
			Name: "remap", Summary: "Resample at given coordinates", Example: "--y rows.tif --x columns.tif", Define: remapStep,
			Help: `The result has the shape of the coordinates, which are in voxels. Along an axis
without any, a voxel is read at its own index.
` + orderHelp,
		},
		{
			Name: "deskew", Summary: "Straighten a light-sheet stack", Example: "--angle 31.5 --step 400nm --axis x --coverslip", Define: deskewStep,
			Help: "The pixel size must be known. If beads come out slanted, try --reverse.\n" + orderHelp,
		},
		{Name: "drift", Summary: "Align the frames of a time series", Help: driftHelp, Example: "--channel 1 --sequential", DefineStack: driftStep},
		{Name: "crop", Summary: "Keep a box", Help: keepsType, Example: "--from 0,100,100 --shape 20,256,256", Define: cropStep},
		{
			Name: "pad", Summary: "Extend the image", Example: "--to fft --edge reflect", Define: padStep,
			Help: "Give margins, or a shape or rule, which put the image in the middle.\n" + keepsType,
		},
		{Name: "flip", Summary: "Reverse axes", Help: keepsType, Example: "--axis z", Define: flipStep},
		{Name: "permute", Summary: "Reorder the axes", Help: keepsType, Example: "--to yzx", Define: permuteStep},
		{Name: "bin", Summary: "Average or add up blocks of voxels", Help: blockHelp + "The result is float32.", Example: "--size 1,2,2", Define: binStep},
		{Name: "downscale", Summary: "Take the median or another rank of each block", Help: blockHelp + keepsType, Example: "--size 2 --rank -1", Define: downscaleStep},
	}
}

const (
	orderHelp = "Order 0 keeps the input's type and suits labels. The others give float32."
	blockHelp = "Blocks start at index 0, and voxels that fill no whole block are dropped.\n"
)

// resampling holds the parameters that all interpolating steps have.
type resampling struct {
	order *string
	edge  *volume.Edge
	fill  *float64
}

func declareResampling(p *step.Params, edge volume.Edge) (r resampling) {
	r.order = p.Choice("order", "1", "the interpolation: nearest voxel, linear or cubic B-spline", "0", "1", "3")
	r.edge, r.fill = p.Edge(edge)
	return r
}

func (r resampling) interpolation() transforms.Interpolation {
	return map[string]transforms.Interpolation{"0": transforms.Nearest, "1": transforms.Linear, "3": transforms.Cubic}[*r.order]
}

func affineStep(p *step.Params) step.Build {
	numbers := p.Numbers("matrix", step.Required, "the rows z, y and x of the map from output to input, in voxels", 12)
	shape := p.Counts("shape", "", "the result's shape (default: the input's)")
	r := declareResampling(p, volume.Constant)
	return func(*step.Input) (compute.Op, error) {
		op := transforms.Affine{Shape: *shape, Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}
		for row := range op.Matrix {
			copy(op.Matrix[row][:], (*numbers)[4*row:])
		}
		return op, nil
	}
}

func shiftStep(p *step.Params) step.Build {
	by := p.Voxels("by", step.Required, "the distance, towards higher indexes")
	r := declareResampling(p, volume.Constant)
	return func(*step.Input) (compute.Op, error) {
		return transforms.Shift{By: *by, Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}, nil
	}
}

func rotateStep(p *step.Params) step.Build {
	angle := p.Float("angle", step.Required, "the angle in degrees")
	plane := p.Choice("plane", "yx", "the plane to turn in", "yx", "zx", "zy")
	axis := p.Numbers("axis", "", "a direction z,y,x to turn about, in place of a plane", 3)
	center := p.Voxels("center", "", "the position that stays in place (default: the middle)")
	expand := p.Bool("expand", "make the result large enough for the whole picture")
	r := declareResampling(p, volume.Constant)
	return func(*step.Input) (compute.Op, error) {
		op := transforms.Rotate{Angle: *angle, Expand: *expand, Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}
		op.Axis = map[string]volume.Vec{"yx": {Z: 1}, "zx": {Y: -1}, "zy": {X: 1}}[*plane]
		if p.Given("axis") {
			if op.Axis = (volume.Vec{Z: (*axis)[0], Y: (*axis)[1], X: (*axis)[2]}); op.Axis == (volume.Vec{}) || p.Given("plane") {
				return nil, step.Invalidf("--axis must not be zero, and cannot be combined with --plane")
			}
		}
		if p.Given("center") {
			op.Center = new(*center)
		}
		return op, nil
	}
}

func zoomStep(p *step.Params) step.Build {
	factor := p.Factors("factor", "", "how many times as many voxels to make")
	shape := p.Counts("shape", "", "the result's shape")
	size := p.Spacing("voxel-size", "", "the voxel size to come closest to")
	isotropic := p.Bool("isotropic", "resample every axis to the finest voxel size")
	antiAlias := p.Bool("anti-alias", "blur the axes that shrink first")
	r := declareResampling(p, volume.Nearest)
	return func(in *step.Input) (compute.Op, error) {
		op := transforms.Zoom{Factor: *factor, Shape: *shape, Spacing: *size, Isotropic: *isotropic, AntiAlias: *antiAlias,
			Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}
		if p.Given("factor") && min(factor.Z, factor.Y, factor.X) <= 0 {
			return nil, step.Invalidf("--factor must be above 0 along every axis")
		}
		if in.Info.Shape.Z == 1 {
			op.Spacing.Z = 0
		}
		if *isotropic || p.Given("voxel-size") {
			if _, err := in.Spacing("zooming to a voxel size"); err != nil {
				return nil, err
			}
		}
		return op, nil
	}
}

func warpStep(p *step.Params) step.Build {
	build := declareCoordinates(p, "displacements")
	return func(*step.Input) (compute.Op, error) { return transforms.Warp(build()), nil }
}

func remapStep(p *step.Params) step.Build {
	build := declareCoordinates(p, "coordinates")
	return func(*step.Input) (compute.Op, error) { return build(), nil }
}

func declareCoordinates(p *step.Params, what string) func() transforms.MapCoordinates {
	image := func(axis string) *volume.Reader { return p.Image(axis, "", "the "+what+" along "+axis) }
	z, y, x := image("z"), image("y"), image("x")
	r := declareResampling(p, volume.Constant)
	return func() transforms.MapCoordinates {
		return transforms.MapCoordinates{Z: *z, Y: *y, X: *x, Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}
	}
}

func deskewStep(p *step.Params) step.Build {
	angle := p.Float("angle", step.Required, "the angle between the sheet and the coverslip, in degrees")
	distance := p.Length("step", "", "how far the sample moves between frames (default: the voxel size along z)")
	axis := step.Enum(p, "axis", "y", "the camera axis that is tilted to the coverslip", volume.Y, volume.X)
	reverse := p.Bool("reverse", "take the frames last to first, for the opposite scan direction")
	coverslip := p.Bool("coverslip", "also rotate, so that z is the height above the coverslip")
	r := declareResampling(p, volume.Constant)
	return func(in *step.Input) (compute.Op, error) {
		switch spacing := in.Info.Spacing; {
		case *distance <= 0 && (p.Given("step") || spacing.Z == 0):
			return nil, step.Invalidf("deskew needs a --step above 0")
		case *axis == volume.Y && spacing.Y == 0 || *axis == volume.X && spacing.X == 0:
			return nil, step.Invalidf("deskew needs the pixel size, which the file does not give: pass --spacing")
		}
		if err := checkScanStep(in.Info, *axis, *angle, cmp.Or(*distance, in.Info.Spacing.Z)); err != nil {
			return nil, err
		}
		return transforms.Deskew{Angle: *angle, Step: *distance, Axis: *axis, Reverse: *reverse, Coverslip: *coverslip,
			Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}, nil
	}
}

// checkScanStep catches a step in the wrong unit, which would give a huge and nearly
// empty image.
func checkScanStep(info volume.Info, axis volume.Axis, angle, distance float64) error {
	const alwaysPlausible = 100 // pixels
	pixel, width := info.Spacing.Y, info.Shape.Y
	if axis == volume.X {
		pixel, width = info.Spacing.X, info.Shape.X
	}
	if shift := math.Abs(distance * math.Cos(angle*math.Pi/180) / pixel); shift > float64(max(width, alwaysPlausible)) {
		return step.Invalidf("a step of %g µm moves each frame by %.0f pixels, past the next: for nanometres, write --step %[1]gnm", distance, shift)
	}
	return nil
}

func cropStep(p *step.Params) step.Build {
	from := p.Indexes("from", "", "the first voxel to keep (default: the box is in the middle)")
	shape := p.Counts("shape", "", "the box's shape (default: up to the end)")
	return func(in *step.Input) (compute.Op, error) {
		switch {
		case p.Given("from") && p.Given("shape"):
			return transforms.Crop{Box: shape.Box().Add(*from)}, nil
		case p.Given("from"):
			return transforms.Crop{Box: volume.Box{Min: *from, Max: volume.Point(in.Info.Shape)}}, nil
		case p.Given("shape"):
			return transforms.Crop{Shape: *shape}, nil
		}
		return nil, step.Invalidf("crop needs --from, --shape or both")
	}
}

func padStep(p *step.Params) step.Build {
	before := p.Radius("before", "", "the margin before the image")
	after := p.Radius("after", "", "the margin after the image")
	shape := p.Counts("shape", "", "the result's shape")
	to := p.Choice("to", "", "pad each axis to the next power of two or fast FFT length", "pow2", "fft")
	edge, fill := p.Edge(volume.Constant)
	return func(*step.Input) (compute.Op, error) {
		if !p.Given("before") && !p.Given("after") && !p.Given("shape") && !p.Given("to") {
			return nil, step.Invalidf("pad needs --before, --after, --shape or --to")
		}
		return transforms.Pad{Before: *before, After: *after, Shape: *shape, PowerOfTwo: *to == "pow2", FastFFT: *to == "fft",
			Edge: *edge, Fill: *fill}, nil
	}
}

func flipStep(p *step.Params) step.Build {
	const z, y, x = volume.Z, volume.Y, volume.X
	axes := step.Enum(p, "axis", step.Required, "the axes to reverse", z, y, x, z|y, z|x, y|x, z|y|x)
	return func(*step.Input) (compute.Op, error) { return transforms.Flip{Axes: *axes}, nil }
}

func permuteStep(p *step.Params) step.Build {
	to := p.Choice("to", step.Required, "the input's axes that become z, y and x", "zyx", "zxy", "yzx", "yxz", "xzy", "xyz")
	return func(*step.Input) (compute.Op, error) {
		axis := func(i int) volume.Axis {
			return map[byte]volume.Axis{'z': volume.Z, 'y': volume.Y, 'x': volume.X}[(*to)[i]]
		}
		return transforms.Permute{Z: axis(0), Y: axis(1), X: axis(2)}, nil
	}
}

func binStep(p *step.Params) step.Build {
	size := p.Counts("size", step.Required, "a block's size")
	sum := p.Bool("sum", "add up each block, and do not average it")
	return func(*step.Input) (compute.Op, error) { return transforms.Bin{Size: *size, Sum: *sum}, nil }
}

func downscaleStep(p *step.Params) step.Build {
	size := p.Counts("size", step.Required, "a block's size")
	rank := p.Int("rank", "", "from 0 for the least sample, or from -1 for the greatest (default: the median)")
	return func(*step.Input) (compute.Op, error) {
		op := transforms.Downscale{Size: *size}
		if p.Given("rank") {
			op.Rank = new(*rank)
		}
		return op, nil
	}
}
