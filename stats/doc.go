// Package stats evaluates probability densities, draws random variates, and fits
// mixtures of Gaussians to intensities.
//
// Points are voxels. Where there are several coordinates to a point, or several
// results, each is a plane: Z counts the coordinates of the input and the
// distributions of the output, and the points lie along Y and X.
//
// Variates come from the counter-based generator Philox4x32-10, keyed by the seed
// and counted by the voxel's index. A seed gives the same values on every back end
// and in any tiling, and different seeds give independent ones.
package stats
