// Package spectral holds the passes of the fast Fourier transform, and the
// transforms and convolutions that are made of them.
//
// There are two passes. One transforms complex lines along an axis; given a
// spectrum, it also multiplies by it and transforms back. The other works on real
// rows: it transforms them back, applies a [Step] to each voxel and transforms them
// forward, or does only one of the two transforms. Each reads and writes memory
// once, and exists for GPUs, for OpenCL CPU devices and in Go.
//
// A length with no prime factor above 13 is transformed by Stockham's mixed-radix
// algorithm, and any other by Bluestein's, inside the same pass. A line too long
// for one pass is split into two shorter transforms.
//
// Only the forward transform is implemented: the inverse is its conjugate.
package spectral
