package spectral

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

const complexBytes = 8

// table is read-only data for a pass, computed in float64 and cached on the device.
type table struct {
	key     string
	samples int
	fill    func(dst []complex64)
}

func (t table) bytes() int64 { return int64(t.samples) * complexBytes }

// root returns exp(-2πi·k/n).
func root(k, n int64) complex128 {
	sin, cos := math.Sincos(-2 * math.Pi * float64(k%n) / float64(n))
	return complex(cos, sin)
}

// table has parts of p.padded samples: the twiddles, the twiddles for the radices
// in reverse order, and for Bluestein's algorithm the two parts of [chirpTable].
func (p *plan) table() table {
	parts := 2
	if p.bluestein() {
		parts = 4
	}
	return table{fmt.Sprint("fft plan ", p.n, p.radices), parts * p.padded, func(dst []complex64) {
		fillTwiddles(dst, p.radices)
		fillTwiddles(dst[p.padded:], reversed(p.radices))
		if p.bluestein() {
			chirpTable(p.n, p.padded).fill(dst[2*p.padded:])
		}
	}}
}

func reversed(list []int) []int {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// fillTwiddles stores at r·done+k the factor of input r of butterfly k, in the
// stage that joins transforms of length done.
func fillTwiddles(dst []complex64, radices []int) {
	done := 1
	for _, radix := range radices {
		for i := done; i < done*radix; i++ {
			dst[i] = complex64(root(int64(i/done*(i%done)), int64(done*radix)))
		}
		done *= radix
	}
}

// chirpTable has two parts of padded samples: the chirp exp(-πi·k²/n), followed by
// zeros; and the spectrum of its conjugate, divided by padded.
func chirpTable(n, padded int) table {
	return table{fmt.Sprint("fft chirp ", n, padded), 2 * padded, func(dst []complex64) {
		kernel := make([]complex128, padded)
		for k := range n {
			chirp := root(int64(k)*int64(k), 2*int64(n))
			dst[k] = complex64(chirp)
			kernel[k] = cmplx.Conj(chirp) / complex(float64(padded), 0)
			kernel[(padded-k)%padded] = kernel[k]
		}
		for k, v := range fourier.NewCmplxFFT(padded).Coefficients(kernel, kernel) {
			dst[padded+k] = complex64(v)
		}
	}}
}

func rootTable(n int) table {
	return table{fmt.Sprint("fft roots ", n), n, func(dst []complex64) {
		for k := range dst {
			dst[k] = complex64(root(int64(k), int64(n)))
		}
	}}
}
