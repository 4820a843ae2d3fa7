//go:build !amd64 || purego

package codec

func eachLoop(test func()) { test() }
