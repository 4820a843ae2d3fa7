// Package noise makes synthetic images, for testing a pipeline against a known
// truth: a [Phantom] of beads and filaments, [Perlin] noise, and what a [Camera]
// adds to the light that reaches it.
//
// Everything follows from a seed: it gives the same image on every back end,
// however the volume is cut into tiles. Package stats has plain random variates.
package noise
