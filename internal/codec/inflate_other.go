//go:build !amd64 || purego

package codec

import "hash/adler32"

func adler(data []byte) uint32 { return adler32.Checksum(data) }

type stepTable struct{}

func (d *inflater) startBlock() {}

func (d *inflater) hurry() { d.hurryPortably() }
