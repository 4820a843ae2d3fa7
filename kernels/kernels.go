// Package kernels holds voxcl's OpenCL C sources, one file for each family of
// kernels. They are compiled at run time, for each device, when first used.
//
// Every program is its macro definitions, then common.cl, then its own files.
// The files' names and contents follow the implementation, and may change
// between releases.
package kernels

import "embed"

//go:embed *.cl
var files embed.FS

// Source returns the text of the named file, such as "common.cl". It is how
// voxcl itself loads them; other programs have no need of it.
func Source(name string) (string, error) {
	text, err := files.ReadFile(name)
	return string(text), err
}
