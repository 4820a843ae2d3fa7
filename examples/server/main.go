// Server denoises volumes for many clients at once, on one device. A client that hangs up
// or runs out of time stops its own work and no other's.
//
//	go run ./examples/server
//	curl --data-binary @in.raw -o out.raw 'localhost:8080/tv?z=32&y=512&x=512&iterations=50'
//
// Both bodies are uint16 samples in the machine's byte order, X fastest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/volume"
)

const largestBody = 256 << 20

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	limit := flag.Duration("limit", time.Minute, "the time that a request may take")
	flag.Parse()
	server := http.Server{Addr: *address, Handler: newHandler(compute.Default(), *limit), ReadTimeout: *limit}
	log.Fatal(server.ListenAndServe())
}

// newHandler needs no lock: the device shares its memory budget among concurrent calls.
func newHandler(device *compute.Device, limit time.Duration) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /tv", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), limit)
		defer cancel()
		image, op, err := parse(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, err := compute.Run[uint16](ctx, device, image, op)
		if err != nil {
			http.Error(w, err.Error(), status(err))
		} else if _, err := w.Write(out.Bytes()); err != nil {
			log.Print(err)
		}
	})
	return mux
}

func parse(r *http.Request) (image *volume.Volume[uint16], op denoise.TV, err error) {
	info := volume.Info{Type: volume.Uint16}
	for name, value := range map[string]*int{"z": &info.Shape.Z, "y": &info.Shape.Y, "x": &info.Shape.X, "iterations": &op.Iterations} {
		if *value, err = strconv.Atoi(r.URL.Query().Get(name)); err != nil {
			return nil, op, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := info.Validate(); err != nil {
		return nil, op, err
	}
	if info.Bytes() > largestBody || info.Bytes() != r.ContentLength {
		return nil, op, fmt.Errorf("the shape needs %d bytes, the body has %d, and the limit is %d", info.Bytes(), r.ContentLength, largestBody)
	}
	if image, err = volume.New[uint16](info.Shape); err == nil {
		_, err = io.ReadFull(r.Body, image.Bytes())
	}
	return image, op, err
}

func status(err error) int {
	switch {
	case errors.Is(err, volume.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, compute.ErrOutOfMemory):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
