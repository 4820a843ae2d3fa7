// Package measure computes statistics of volumes, compares them, and makes
// projections and integral images.
//
// Everything runs on the device, tile by tile, so a volume may be larger than
// memory. Samples may be of any real type. Sums have the accuracy of float64; a
// device without that type adds pairs of float32, which carry 48 bits.
//
// Statistics of one volume leave out NaN and infinite samples, as [Summary] reports.
// Comparisons of two refuse them, since leaving them out would hide a difference.
package measure
