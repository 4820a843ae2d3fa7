// Package fft holds Fourier transforms of any size, and phase correlation.
//
// The transforms follow numpy.fft: frequency 0 comes first, the forward transform
// is unscaled, and the inverse divides by the number of samples. They compute in
// float32, so float64 and complex128 inputs are narrowed first. As in NumPy, a NaN
// spreads over all the samples that are transformed with it.
//
// A transform works along the Axes that it is given, and takes the others as a
// batch. Only a batch can be cut into tiles: a transform that does not fit the
// device's memory fails with compute.ErrOutOfMemory and the amount that it needs.
// The result's voxel size is unknown along the transformed axes.
//
// Lengths with no prime factor above 13 are fastest; see [NextFastSize]. A GPU
// compiles kernels for each new length.
package fft
