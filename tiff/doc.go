// Package tiff reads the TIFF stacks that microscopes and their software write,
// and writes stacks that Fiji opens.
//
// A file is a hyperstack: a volume for each frame and channel, described by one
// [volume.Metadata]. [Open] and [OpenSequence] give each volume as a
// [volume.Reader], and [Create] as a [volume.Writer]. Both move boxes, use all
// cores, and never hold the whole stack in memory.
//
// The reader knows classic TIFF and BigTIFF, in strips or tiles, uncompressed or
// with LZW, Deflate, PackBits or Zstd. It takes axes and calibration from
// OME-TIFF, Zeiss LSM, MetaMorph, ScanImage, ImageJ and tifffile metadata. The
// samples of a pixel, such as red, green and blue, count as channels. Values are
// the stored ones: palettes are not applied and packed samples are not scaled.
//
// A damaged, incomplete or unsupported file gives an error that wraps
// [volume.ErrBadFile] and names the file and the cause, never partial data.
package tiff
