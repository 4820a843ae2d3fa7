// Package nn runs convolutional neural networks, such as U-Net denoisers, on any
// device. It does not train them.
//
// A [Network] comes from an ONNX file through [Load], or from layers through [New].
// It is an operation like any other: it chains, and it is cut into tiles when an
// image does not fit the device. Each tile computes exactly the part of each layer
// that it depends on, so the result is the same, bit for bit, as without tiles.
// All arithmetic is in float32.
//
// # Channels
//
// An image with C channels is one volume whose plane z·C + c is plane z of channel
// c, the order of an ImageJ hyperstack. A single channel is thus an ordinary
// volume. [Stack] and [Channel] convert between the two forms.
//
// Layers are three-dimensional. One whose sizes are 1 along Z, and whose padding
// there is 0, works on each plane alone.
package nn
