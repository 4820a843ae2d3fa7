// Package pipeline runs chains of named steps over image files, unattended.
//
// A [Recipe] is a chain of the steps that [Steps] lists. A [Batch] applies one to
// every channel and time point of its inputs, streaming, on one or more devices.
//
// An output gets its name only when it is whole, and records the recipe, the input
// and voxcl's version. A second run skips the outputs whose record still matches,
// so a batch that was interrupted in any way is finished by running it again. One
// bad file does not stop the others.
package pipeline
