// Package engine runs operations on a device.
//
// An operation adds [Stage] values to a graph. A [Job] cuts the last stage's
// output into tiles that fit the memory budget, works out backwards which box of
// every earlier stage each tile needs, and runs several tiles at once, each on
// its own queue, so that reading, transfers, kernels and writing overlap.
//
// A stage sees one tile at a time, through an [Exec]: it allocates scratch
// buffers and launches kernels, or on the Go back end spreads rows over the
// cores. It applies its edge rule at the borders of its input tile as if that
// were the whole volume; [Reach] makes sure that this gives the same result.
package engine
