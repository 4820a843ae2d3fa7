//go:build !purego

package codec

// eachLoop runs test with each form of the inflater's fast loop.
func eachLoop(test func()) {
	test()
	if useAssembly {
		useAssembly = false
		defer func() { useAssembly = true }()
		test()
	}
}
