// Package transforms moves voxels: it shifts, rotates, zooms, warps, crops, pads
// and bins 2-D and 3-D images, deskews light-sheet stacks, and measures drift.
//
// A position is (z, y, x) in voxels, and the centre of voxel i is at i. Between
// voxels an image is read by an [Interpolation], and outside it by a [volume.Edge]
// rule: the image is first extended by the rule and then interpolated, so
// [volume.Constant] and [volume.Wrap] are SciPy's grid-constant and grid-wrap.
//
// In every operation, Interpolation is [Linear] by default, and Fill is the value
// outside for [volume.Constant].
//
// Operations that pick voxels keep the sample type and are exact. Those that weigh
// voxels give float32. Each sets its result's voxel size, and gives the same result
// whole or in tiles. Positions must lie within ±2³⁰.
package transforms
