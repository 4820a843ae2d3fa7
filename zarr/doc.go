// Package zarr reads OME-Zarr 0.4 and 0.5 images from folders, and writes
// OME-Zarr 0.5 with a pyramid.
//
// It has the shape of package tiff: [Open] gives each frame and channel as a
// [volume.Reader], and [Create] as a [volume.Writer]. With [CreateShard] and
// [Finish], several processes, on any machines that share the folder, fill one
// output together.
//
// The reader knows Zarr 2 and 3, sharded or not, uncompressed or with gzip, zlib,
// Zstd, or Blosc with LZ4, Zstd or zlib. It reads the full resolution.
//
// A damaged or unsupported image gives an error that wraps [volume.ErrBadFile] and
// names the file and the cause. Chunks are checked as they are read. By the
// format's rule an absent chunk stands for the fill value; but this package stores
// every chunk and says so, so in its own images an absent chunk is an error.
package zarr
