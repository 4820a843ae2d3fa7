//go:build !linux

package chunk

// ExpectFilling says that all of data is about to be written.
func ExpectFilling([]byte) {}
