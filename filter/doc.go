// Package filter holds the operations that compute each voxel from its neighbours.
// They follow scipy.ndimage, except that integer results are rounded once and
// saturate. Run them with package compute.
//
// # Windows
//
// A window or kernel of length K has its centre at index K/2, so an even one
// reaches one voxel further towards lower indexes. Sizes are per axis and taken
// literally; 0 along an axis means 1. A window may be larger than the image.
//
// # Common fields
//
// Edge says how the image continues past its borders, [volume.Reflect] by default.
// Fill is the value outside for [volume.Constant]; filters that keep an integer type
// round and saturate it. A Stride of s along an axis gives every s-th voxel of the
// full result, from the first, without computing the rest, and multiplies the voxel
// size by s.
//
// # Types and NaN
//
// [Min], [Max], [Median], [Rank], [Percentile], [Opening], [Closing] and [TopHat] keep
// any real sample type and are exact. Filters that weigh samples compute in float32. A
// NaN makes NaN of exactly the windows that hold it, whatever its weight there. Tiling
// changes no bit of a direct filter's result.
package filter
