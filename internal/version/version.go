// Package version says which voxcl is running.
package version

import "runtime/debug"

const module = "github.com/voxcl/voxcl"

// release is set by the linker for the release archives.
var release string

// String returns the module's version, or "devel" if the build does not record one.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
