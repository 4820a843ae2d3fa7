// Package denoise removes noise from 2-D and 3-D images. Run its operations with package
// compute.
//
//   - [DCT] is quick, and keeps faint, fine structure well.
//   - [NLM] does best where structures repeat.
//   - [TV] suits flat regions with sharp borders.
//   - [Bilateral] is the simplest, and removes the least.
//
// The zero value of each works on raw counts: it takes its strength from [EstimateNoise], for
// the whole volume, and reports that in the run's notes. They all assume noise of one size
// throughout; for photon noise, put them between [Anscombe] and [InverseAnscombe].
//
// Any real samples are accepted, and results are float32 on the input's scale. Radii and
// sizes are in voxels, for each axis, and ignored along an axis of length 1. Except for TV, a
// NaN spoils only the voxels that depend on it, and tiling changes no bit of a result.
package denoise
